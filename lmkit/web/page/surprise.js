// The second view: each word coloured by its surprise, and the networks behind its sentence.

import { byId, coalesced, element, meter, recall, remember, report, rove } from "./common.js";
import { draft } from "./draft.js";
import { highlight, place } from "./graph.js";
import { ask } from "./server.js";

const HOTTEST = 20; // bits
const MARKS = { "<s>": "(start)", "</s>": "(end)", "<unk>": "(unknown)" };
const MEANINGS = {
  set: "Each word is present or not. Order and repeats do not count.",
  bag: "Each word is drawn by itself. Repeats count, and order does not.",
  bigram: "Each word depends on the one before.",
  trigram: "Each word depends on the two before.",
};

const box = byId("sentence");
let own = recall("sentence"); // what the user wrote here, if anything
let chosen = null; // its `button`, its `token`, and the `question` that names its place
let spelled = false; // whether the model gives an unknown word a probability of its own

const shown = (text) => (Object.hasOwn(MARKS, text) ? MARKS[text] : text);
const rounded = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 100 ? 1 : 0 });

const isOwn = ({ known }) => known || spelled;

/** Where an unknown word has the chance of them all, it counts as very surprising. */
function bits(token) {
  const own = token.log10 === null ? Infinity : -token.log10 / Math.log10(2);
  return isOwn(token) ? own : Math.max(own, HOTTEST);
}

function probability(log10) {
  if (log10 === null) return "0";
  if (log10 > -300) return (10 ** log10).toPrecision(3);
  const exponent = Math.floor(log10); // a long new word's is too small for a number
  return `${(10 ** (log10 - exponent)).toFixed(2)}e${exponent}`;
}

const score = coalesced(async () => {
  const text = box.value;
  byId("scored").ariaBusy = true;
  const { answer, problem } = text.trim() ? await ask("score", { text }) : {};
  if (text !== box.value) return;
  byId("scored").ariaBusy = false;
  report("surprise", problem && `Not scored: ${problem}.`);
  byId("scored").hidden = !answer;
  if (!answer) return;
  spelled = answer.spelled;
  const tokens = answer.sentences.flat();
  const skipped = skippedBefore(tokens, text.normalize());
  const parts = (token, question) => [...(skipped.get(token) ?? []), word(token, question)];
  byId("tokens").replaceChildren(
    ...answer.sentences.map((tokens, sentence) =>
      element("p", {}, ...tokens.flatMap((token, place) => parts(token, { text, sentence, place }))),
    ),
  );
  byId("skips").hidden = !skipped.size;
  const surprises = tokens.map(bits);
  byId("total").textContent = summary(tokens);
  byId("tokens").querySelectorAll("button")[surprises.indexOf(Math.max(...surprises))]?.click();
});

/** By token: what stands before it and is not scored, as `english` scores no sign and no emoji. */
function skippedBefore(tokens, text) {
  const skipped = new Map();
  let done = 0;
  for (const [i, token] of tokens.entries()) {
    const isEnd = token.text === "</s>";
    const next = isEnd ? tokens[i + 1] : token;
    let start = next ? text.indexOf(next.text, done) : text.length;
    if (start < 0) return new Map(); // the model's tokenizer changes the letters
    if (isEnd && next) start = done + text.slice(done, start).search(/\S*$/); // an opening quotation mark
    const passed = text.slice(done, start).trim();
    if (passed) skipped.set(token, [element("span", { className: "skipped" }, passed)]);
    done = start + (isEnd ? 0 : token.text.length);
  }
  return skipped;
}

function summary(tokens) {
  const total = tokens.reduce((sum, token) => sum + bits(token), 0);
  const mean = total / tokens.length;
  if (mean === Infinity) return "The model gives this a probability of zero.";
  const note = tokens.every(isOwn) ? "" : ` An unknown word counts as ${HOTTEST} bits or more.`;
  const count = `${rounded(total)} bits in ${tokens.length} ${tokens.length > 1 ? "tokens" : "token"}`;
  return `${count}: ${mean.toFixed(2)} each, or a perplexity of ${rounded(2 ** mean)}.${note}`;
}

function word(token, question) {
  const amount = element("small", {}, isOwn(token) ? `${bits(token).toFixed(1)} bits` : "unknown");
  const button = element("button", { className: "word", tabIndex: -1 });
  button.append(element("bdi", {}, shown(token.text)), " ", amount);
  button.style.setProperty("--heat", Math.min(bits(token) / HOTTEST, 1));
  button.onclick = () => choose({ button, token, question });
  return button;
}

function choose(next) {
  if (chosen) Object.assign(chosen.button, { tabIndex: -1, ariaCurrent: null });
  chosen = next;
  Object.assign(chosen.button, { tabIndex: 0, ariaCurrent: "true" });
  byId("behind").ariaBusy = true;
  explain();
}

const explain = coalesced(async () => {
  const asked = chosen;
  const { answer, problem } = await ask("explain", asked.question);
  if (asked !== chosen) return;
  report("explanation", problem && `Not explained: ${problem}.`);
  Object.assign(byId("behind"), { hidden: !answer, ariaBusy: false });
  if (!answer) return;
  byId("factor").textContent = factor(asked.token);
  byId("expected").replaceChildren(
    ...answer.expected.map((guess) => meter("span", { ...guess, text: shown(guess.text) })),
  );
  byId("chains").replaceChildren(...answer.networks.map(figure));
  byId("missing").hidden = answer.networks.some(({ name }) => name === "trigram");
  for (const node of byId("chains").querySelectorAll(".node.chosen")) {
    const strip = node.closest(".strip");
    strip.scrollLeft = node.offsetLeft + node.offsetWidth - 0.8 * strip.clientWidth;
  }
});

function factor({ text, log10, stored, known }) {
  const value = probability(log10);
  if (known) return `“${shown(text)}” had a probability of ${value} there, from a stored ${stored}-gram.`;
  return spelled
    ? `The model lacks “${shown(text)}”. As a new word with those letters, it had a probability of ${value} there.`
    : `The model lacks “${text}”. All unknown words together had a probability of ${value} there.`;
}

function figure({ name, is_derived, log10, cards, layout, chosen }) {
  const nodes = new Map(Object.entries(cards).map(([key, card]) => [key, node(card)]));
  nodes.get(chosen)?.classList.add("chosen");
  const graph = element("div", { className: "graph" }, ...nodes.values());
  place(graph, nodes, layout);
  highlight(graph, ({ child }) => child === chosen);
  const title = element("b", {}, is_derived ? name : `${name} (the model)`);
  const total = element("span", {}, `log10 probability ${log10?.toFixed(2) ?? "−∞"}`);
  const caption = element("figcaption", {}, title, element("span", {}, MEANINGS[name] ?? ""), total);
  const strip = element("div", { className: "strip", tabIndex: 0, role: "group", ariaLabel: name }, graph);
  return element("figure", {}, caption, strip);
}

function node({ title, notes }) {
  const lines = notes.map((note) => element("span", {}, note));
  return element("div", { className: "node", title }, element("b", {}, title), ...lines);
}

function edit(text) {
  remember("sentence", (own = text));
  open();
}

box.addEventListener("input", () => edit(box.value));
byId("borrow").onclick = () => edit(null);
rove(byId("tokens"));

/** The box follows the draft until the user writes in it. */
export function open() {
  const text = own ?? (draft.value.trim() || box.defaultValue);
  if (box.value !== text) box.value = text;
  byId("borrow").hidden = own === null || !draft.value.trim();
  score();
}
