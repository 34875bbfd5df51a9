// The box of the first view: where its typing began, its history, and a text that outlasts a reload.
// The history is our own, as Chromium ends a step of Undo whenever any part of the page is redrawn.

import { byId, recall, remember } from "./common.js";

const MOST_STEPS = 200;
// Changes of one kind, with no move of the caret between them, are one step.
const RUNS = { insertText: "typing", insertCompositionText: "typing", deleteContentBackward: "erasing", deleteContentForward: "erasing" };

export const draft = byId("draft");
const [past, future] = [[], []];
let typing = {}; // the text that stood before the caret when it `began`, and the text `after` it
let coming = null; // the box just before a change that has been announced
let run = null; // the kind of the last change, if the next may be part of its step
let isReplacing = false;

export const beforeCaret = () => draft.value.slice(0, draft.selectionStart);
export const afterCaret = () => draft.value.slice(draft.selectionEnd);
/** Typing goes on for as long as the text after the caret is left alone. */
export const began = () => (typing.after === afterCaret() ? typing.began : draft.value.slice(0, draft.selectionEnd));

const state = () => ({ text: draft.value, selection: [draft.selectionStart, draft.selectionEnd], typing });

function announce() {
  typing = { began: began(), after: afterCaret() };
  coming = state();
}

/** As typing would, it leaves the caret after the new text, and in view. */
export function replace(start, end, text) {
  announce();
  draft.focus({ preventScroll: true });
  draft.setSelectionRange(start, end);
  isReplacing = true;
  document.execCommand("insertText", false, text);
  isReplacing = false;
}

/** Makes some edits, given in order, as one step. The caret stays by the text that it was at. */
export function rewrite(edits) {
  const { value, selectionEnd: caret } = draft;
  let [text, done, moved] = ["", 0, caret];
  for (const { start, end, replacement } of edits) {
    text += value.slice(done, start) + replacement;
    done = end;
    if (start < caret) moved = text.length + Math.max(caret - end, 0);
  }
  coming = state();
  show({ text: text + value.slice(done), selection: [moved, moved] }, "insertReplacementText");
}

/** Nothing scrolls, and a phone's keyboard stays as it is. */
function show({ text, selection }, inputType) {
  const { scrollTop } = draft;
  draft.value = text;
  draft.setSelectionRange(...selection);
  if (!matchMedia("(pointer: coarse)").matches) draft.focus({ preventScroll: true });
  draft.scrollTop = scrollTop;
  draft.dispatchEvent(new InputEvent("input", { inputType }));
}

function travel(inputType) {
  const [from, to] = inputType === "historyUndo" ? [past, future] : [future, past];
  if (!from.length) return;
  to.push(state());
  typing = from.at(-1).typing;
  show(from.pop(), inputType);
}

function record({ inputType = "", isComposing }) {
  const before = coming ?? last;
  const kind = coming && !isReplacing && RUNS[inputType];
  if (!inputType.startsWith("history")) {
    const isInRun = kind && kind === run && (isComposing || `${before.selection}` === `${last.selection}`);
    if (!isInRun && past.push(before) > MOST_STEPS) past.shift();
    future.length = 0;
    // Where the text after the caret has changed too, nothing is known of where typing began.
    if (typing.after !== afterCaret()) typing = { began: "", after: afterCaret() };
  }
  [coming, run, last] = [null, kind, state()];
  byId("undo").disabled = !past.length;
  remember("draft", last);
}

draft.addEventListener("beforeinput", (event) => {
  if (!event.inputType.startsWith("history")) return announce();
  event.preventDefault();
  travel(event.inputType);
});
draft.addEventListener("input", record);
draft.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
  if (letter !== "Z" && !(letter === "Y" && event.ctrlKey)) return;
  event.preventDefault();
  travel(letter === "Z" && !event.shiftKey ? "historyUndo" : "historyRedo");
  draft.blur(); // to bring the caret into view
  draft.focus();
});
byId("undo").onclick = () => travel("historyUndo");

const kept = recall("draft");
if (kept) {
  draft.value = kept.text;
  draft.setSelectionRange(...kept.selection);
  typing = kept.typing ?? {};
}
let last = state(); // after the last change
addEventListener("pagehide", () => remember("draft", state())); // for the caret
