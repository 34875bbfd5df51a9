// The third view: a belief network whose posteriors follow the evidence. Its address holds both.

import { byId, coalesced, element, meter, recall, remember, report, setMeter } from "./common.js";
import { highlight, place } from "./graph.js";
import { ask } from "./server.js";

const SMALLEST = 0.85; // the scale below which a network scrolls, and shrinks no further
const MOST_PROBLEMS = 3; // that are told at once

const [frame, menu] = [byId("variables"), byId("networks")];
let wanted = null; // the `name` of a network, and the states that are `given`
let shown = null; // its `name`, `variables`, `graph`, `cards` and `layout`

const differ = (one, other) => JSON.stringify(one) !== JSON.stringify(other);
const pathOf = ({ name }) => `networks/${encodeURIComponent(name)}`;

function want(name, given = []) {
  wanted = { name, given: new Map(given) };
  keep();
  frame.ariaBusy = true;
  if (name !== shown?.name) clear();
  update();
}

function keep() {
  const link = `${encodeURIComponent(wanted.name)}?${new URLSearchParams([...wanted.given])}`;
  remember("network", link);
  if (!byId("network").hidden) history.replaceState(null, "", `#/network/${link.replace(/\?$/, "")}`);
}

function clear() {
  shown = null;
  frame.replaceChildren();
  listEvidence(new Map());
  report("layout");
}

const update = coalesced(async () => {
  const asked = wanted;
  const problems = await load(asked);
  if (asked !== wanted) return;
  if (shown) {
    const { given, posteriors } = await beliefs(asked, problems);
    if (asked !== wanted) return;
    showBeliefs(new Map(Object.entries(given)), posteriors);
  }
  report("network", problems.slice(0, MOST_PROBLEMS).join(" "));
  frame.ariaBusy = false;
});

/** If the evidence is refused, as impossible evidence is, each item is taken that fits those before it. */
async function beliefs(asked, problems) {
  const askWith = (items) => ask(pathOf(asked), { given: Object.fromEntries(items) });
  const whole = await askWith(asked.given);
  if (whole.answer) return whole.answer;
  let { answer, problem } = await askWith([]);
  if (!answer) problems.push(`No beliefs: ${problem}.`);
  for (const item of answer ? asked.given : []) {
    if (asked !== wanted) break;
    const reply = await askWith([...Object.entries(answer.given), item]);
    if (reply.problem) problems.push(`“${item.join(" = ")}” was not taken: ${reply.problem}.`);
    answer = reply.answer ?? answer;
  }
  return answer ?? { given: {} };
}

/** The networks are read each time, as the server may have been started anew. Returns the problems. */
async function load(asked) {
  const { answer: networks, problem } = await ask("networks");
  if (asked !== wanted) return [];
  if (!networks?.length) {
    clear();
    return [`No networks: ${problem ?? "the server was given none"}.`];
  }
  const network = networks.find(({ name }) => name === asked.name) ?? networks[0];
  const problems = asked.name && asked.name !== network.name ? [`The server has no network “${asked.name}”.`] : [];
  if (asked.name !== network.name) Object.assign(asked, { name: network.name, given: new Map() });
  const names = networks.map(({ name }) => name);
  if (differ(names, [...menu.options].map(({ value }) => value))) menu.replaceChildren(...names.map((name) => new Option(name, name)));
  menu.value = network.name;
  if (differ([network.name, network.variables], [shown?.name, shown?.variables])) await draw(network);
  return problems;
}

/** The cards are measured first. Should there be no layout, they stay as a list. */
async function draw({ name, variables }) {
  const cards = new Map(variables.map((variable) => [variable.name, card(variable)]));
  const graph = element("div", { className: "graph measuring" }, ...cards.values());
  document.body.append(graph); // where they have a size, even if the view is left meanwhile
  const sizes = [...cards.values()].map((each) => [each.offsetWidth + 1, each.offsetHeight]);
  graph.remove();
  const { answer: layout, problem } = await ask(`${pathOf({ name })}/layout`, { sizes });
  if (name !== wanted.name) return;
  graph.className = layout ? "graph" : "graph listed";
  if (layout) place(graph, cards, layout);
  report("layout", problem && `No arrows: ${problem}.`);
  shown = { name, variables, graph, cards, layout };
  frame.replaceChildren(element("div", {}, graph));
  fit();
  const top = [...cards.values()].reduce((one, other) => (other.offsetTop < one.offsetTop ? other : one));
  frame.scrollLeft = top.getBoundingClientRect().left - frame.clientWidth / 3; // a wide one's corner may be empty
}

/** By a transform, since `zoom` lays the text out anew, and it may then not fit its card. */
function fit() {
  if (!shown?.layout) return;
  const { graph, layout: { width, height } } = shown;
  graph.style.scale = Math.max(SMALLEST, Math.min((frame.clientWidth - 1) / width, 1));
  const size = (pixels) => `${pixels * graph.style.scale}px`;
  Object.assign(graph.parentNode.style, { width: size(width), height: size(height) });
}

function card({ name, states, parents }) {
  const buttons = states.map((text) => meter("button", { text }, { onclick: () => toggle(name, text) }));
  const made = element("div", { className: "card", role: "group", ariaLabel: name });
  made.append(element("h3", {}, name), ...buttons);
  if (parents.length) made.append(element("small", { className: "parents" }, `depends on ${parents.join(", ")}`));
  const light = (isOn) => () => highlight(frame, ({ parent, child }) => isOn && [parent, child].includes(name));
  for (const type of ["pointerenter", "focusin"]) made.addEventListener(type, light(true));
  for (const type of ["pointerleave", "focusout"]) made.addEventListener(type, light(false));
  made.addEventListener("focusin", ({ target }) => {
    if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  return made;
}

function toggle(name, state) {
  const given = new Map(wanted.given).set(name, state);
  if (wanted.given.get(name) === state) given.delete(name);
  want(wanted.name, given);
}

function showBeliefs(given, posteriors) {
  wanted.given = given;
  keep();
  listEvidence(given);
  for (const { name, states } of shown.variables) {
    shown.cards.get(name).classList.toggle("observed", given.has(name));
    shown.cards.get(name).querySelectorAll("button").forEach((button, i) => {
      const isGiven = given.get(name) === states[i];
      button.ariaPressed = isGiven;
      setMeter(button, given.has(name) ? Number(isGiven) : posteriors?.[name][states[i]]);
    });
  }
}

function listEvidence(given) {
  const buttons = [...given].map(([name, state]) =>
    element("button", { title: "Take it back", onclick: () => toggle(name, state) }, `${name} = ${state}`),
  );
  byId("evidence").replaceChildren(...(buttons.length ? buttons : ["none"]));
  byId("evidence-title").textContent = `Evidence (${given.size})`; // some may be out of view
  byId("evidence").scrollLeft = byId("evidence").scrollWidth; // the latest is the last
  byId("clear").disabled = !buttons.length;
}

menu.onchange = () => want(menu.value);
byId("clear").onclick = () => want(wanted.name);
new ResizeObserver(() => requestAnimationFrame(fit)).observe(frame);

/** `link` is NAME?VARIABLE=STATE&…, as `keep` writes it. */
export function open(link) {
  const [name, ...query] = (link || recall("network") || "").split("?");
  const decoded = new URLSearchParams(`name=${name}`).get("name"); // which takes a stray % too
  want(decoded, new URLSearchParams(query.join("?")));
}
