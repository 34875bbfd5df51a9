// The first view's corrections: underlined in the box, and listed below it.

import { byId, coalesced, element, keepHeight, meter } from "./common.js";
import { draft, rewrite } from "./draft.js";
import { ask } from "./server.js";

const SURE = 0.9; // the least probability of an edit that Fix all makes
const MOST_LISTED = 100;
const CONTEXT = 24; // characters on either side of a listed word
const PAUSE = 200; // milliseconds without a key, after which the spelling is checked
const REASONS = {
  foreign: "seems to be in another language",
  "not prose": "does not split into plain words, like code or an address",
};

const [list, underlines] = [byId("corrections"), byId("underlines")];
let checked = {}; // the `text` that was last checked, and any `problem` with it
let spans = { text: "", findings: [], unchecked: [] }; // in their places in that `text`
let listed = [];
let pause;

const isSure = ({ kind }) => kind === "sure";
const isFixed = ({ kind }) => kind === "fixed";
const unfixed = () => spans.findings.filter((each) => !isFixed(each));

export const check = coalesced(async () => {
  const text = draft.value;
  refresh();
  const { answer, problem } = await ask("correct", { text });
  if (text !== draft.value) return;
  follow();
  const { findings, unchecked } = spansOf({ edits: [], unknown: [], unchecked: [], ...answer }, text);
  findings.unshift(...spans.findings.filter(isFixed));
  spans = { text, findings: findings.sort((one, other) => one.start - other.start), unchecked };
  checked = { text, problem };
  refresh();
});

/** With the text's own offsets: the API counts an emoji as one, and we as two. */
function spansOf({ edits, unknown, unchecked }, text) {
  const offsets = [0];
  for (const letter of text) offsets.push(offsets.at(-1) + letter.length);
  const placed = (span, kind) => ({ ...span, start: offsets[span.start], end: offsets[span.end], kind });
  const findings = [...edits, ...unknown].map((each) => placed(each, each.probability >= SURE ? "sure" : "doubtful"));
  return { findings, unchecked: unchecked.map((each) => placed(each, "unchecked")) };
}

/** Moves the spans along with an edit, and drops those that it touches. */
function follow() {
  const [old, text] = [spans.text, draft.value];
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === text[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const isAfter = ({ start }) => start > old.length - tail;
  for (const name of ["findings", "unchecked"]) {
    spans[name] = spans[name].filter((each) => each.end < head || isAfter(each) || isFixed(each));
    for (const each of spans[name].filter(isAfter)) {
      each.start += text.length - old.length;
      each.end += text.length - old.length;
    }
  }
  spans.text = text;
}

function verdict() {
  const [{ text, problem }, { unchecked }] = [checked, spans];
  const findings = unfixed();
  if (!draft.value.trim()) return "";
  if (text !== draft.value) return "Not checked yet…";
  if (problem) return `Not checked: ${problem}.`;
  const sure = findings.filter(isSure).length;
  const counts = [sure && `${sure} sure`, findings.length - sure && `${findings.length - sure} doubtful`];
  const found = findings.length ? `${counts.filter(Boolean).join(" and ")}.` : "";
  if (!unchecked.length) return found || "Nothing to correct.";
  const reasons = new Set(unchecked.map(({ reason }) => REASONS[reason]));
  return `${found} The shaded text was not checked: it ${[...reasons].join(", or ")}.`;
}

/** This copy of the text also gives the box its height. A finding cuts through a shaded stretch. */
function underline(findings, unchecked) {
  const text = draft.value;
  const parts = [];
  let [done, next] = [0, 0];
  function add(end, kind) {
    if (end <= done && !kind?.endsWith("missing")) return;
    parts.push(kind ? element("mark", { className: kind }, text.slice(done, end)) : text.slice(done, end));
    done = end;
  }
  function addUpTo(limit) {
    for (; unchecked[next]?.start < limit; next++) {
      add(unchecked[next].start);
      add(Math.min(unchecked[next].end, limit), "unchecked");
      if (unchecked[next].end > limit) break;
    }
    add(limit);
  }
  for (const finding of findings) {
    addUpTo(finding.start);
    add(finding.end, finding.original ? finding.kind : `${finding.kind} missing`);
    finding.mark = parts.at(-1);
  }
  addUpTo(text.length);
  underlines.replaceChildren(...parts, "\n");
  align();
}

/** The list follows the caret, so that a click on an underline brings up its choices. */
function showList(findings) {
  const caret = draft.selectionStart;
  const at = findings.findIndex(({ start, end }) => start <= caret && caret <= end);
  const first = Math.max(at - (at % MOST_LISTED), 0);
  const wanted = findings.slice(first, first + MOST_LISTED);
  if (wanted.length !== listed.length || wanted.some((each, i) => each !== listed[i])) {
    list.replaceChildren(...wanted.map((finding) => (finding.row ??= row(finding))));
  }
  listed = wanted;
  const current = list.children[at - first];
  if (current?.classList.contains("current")) return;
  list.querySelector(".current")?.classList.remove("current");
  current?.classList.add("current");
  if (current && document.activeElement === draft && !list.matches(":hover")) list.scrollTop = current.offsetTop;
}

function context({ start, end }) {
  const { text } = spans;
  const [before, after] = [text.slice(Math.max(start - CONTEXT, 0), start), text.slice(end, end + CONTEXT)];
  return [
    start > CONTEXT ? before.replace(/^\S*/, "…") : before,
    end + CONTEXT < text.length ? after.replace(/\S*$/, "…") : after,
  ];
}

/** An edit may put in a word or take one out, each with its space. */
function label(original, text) {
  if (!text) return `remove “${original.trim()}”`;
  return original ? text : `add “${text.trim()}”`;
}

function row(finding) {
  const { original, kind, replacement, probability, alternatives } = finding;
  const choices = replacement === undefined ? alternatives : [{ text: replacement, probability }, ...alternatives];
  const buttons = choices.map(({ text, probability }) =>
    meter("button", { text: label(original, text), probability }, { onclick: () => pick(finding, text) }),
  );
  const [before, after] = context(finding);
  const place = element("button", { className: "place", title: "Go to it", onclick: () => reveal(finding) });
  place.append(before, element("mark", { className: original ? kind : `${kind} missing` }, original), after);
  const none = element("span", { className: "hint" }, "Not a word that the model knows.");
  return element("li", {}, place, element("div", { className: "guesses" }, ...(buttons.length ? buttons : [none])));
}

/** Its row stays until the user next types, so that no other slides under the pointer. */
function pick(finding, replacement) {
  if (!spans.findings.includes(finding) || isFixed(finding)) return;
  finding.kind = "fixed";
  finding.row.inert = true;
  rewrite([{ ...finding, replacement }]);
}

function fixAll() {
  const edits = spans.findings.filter(isSure);
  spans.findings = unfixed().filter((each) => !isSure(each));
  if (edits.length) rewrite(edits);
}

function reveal({ end, mark }) {
  draft.focus({ preventScroll: true });
  draft.setSelectionRange(end, end);
  draft.scrollTop = mark.offsetTop - draft.clientHeight / 2;
  draft.scrollIntoView({ block: "nearest" });
}

/** Once a frame, as inserting a text raises an event for each of its lines. */
const refresh = coalesced(async () => {
  await new Promise(requestAnimationFrame);
  follow();
  underline(unfixed(), spans.unchecked);
  showList(spans.findings);
  if (byId("verdict").textContent !== verdict()) byId("verdict").textContent = verdict();
  byId("fix-all").hidden = checked.text !== draft.value || !spans.findings.some(isSure);
});

const align = () => (underlines.scrollTop = draft.scrollTop);

draft.addEventListener("scroll", align);
new ResizeObserver(align).observe(draft);
draft.addEventListener("selectionchange", refresh);
draft.addEventListener("input", ({ inputType }) => {
  if (inputType !== "insertReplacementText") spans.findings = unfixed();
  follow();
  checked = {};
  refresh();
  clearTimeout(pause);
  pause = setTimeout(check, PAUSE);
});
byId("fix-all").onclick = fixAll;
for (const part of [byId("verdict"), list]) keepHeight(part);
