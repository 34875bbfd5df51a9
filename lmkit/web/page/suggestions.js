// The first view's suggestions at the caret, and the keys that take them.

import { byId, coalesced, meter, report } from "./common.js";
import { afterCaret, beforeCaret, began, draft, replace } from "./draft.js";
import { ask, isAway } from "./server.js";

const STEP = 25_000; // the start of a longer text is cut in such steps, so that little is reread
const LATEST = 1500; // milliseconds after Tab, past which a suggestion would come as a surprise

const list = byId("suggestions");
let offer = { guesses: [] }; // with its `place`, and the `begun` word
let taken = {}; // the text `before` the caret once a suggestion was taken, its `then` and its `rest`
let marked = 0;
let tabLeaves = false; // true after Escape, and while the keyboard is only passing through the box

const isSelecting = () => draft.selectionStart !== draft.selectionEnd;
const place = () => ({ before: beforeCaret(), after: afterCaret(), began: began() });
const isAt = (other) => !isSelecting() && Object.entries(place()).every(([name, text]) => other[name] === text);

export const suggest = coalesced(async () => {
  list.inert = isSelecting(); // a suggestion would replace the selected words
  if (isSelecting() || isAt(offer)) return;
  const { before, after, began } = place();
  const start = Math.max(Math.floor(before.length / STEP) - 1, 0) * STEP;
  const question = { text: before.slice(start), after: after.slice(0, 100), began: began.substr(start, 2 * STEP) };
  list.ariaBusy = true;
  const { answer, problem } = await ask("suggest", question);
  list.ariaBusy = false;
  report("suggestions", problem && `No suggestions: ${problem}.`);
  offer = { guesses: [], ...answer, before, after, began };
  list.replaceChildren(
    ...offer.guesses.map((guess, rank) => meter("button", guess, { onclick: () => take(rank) })),
  );
  mark(0);
});

function mark(rank) {
  marked = (rank + offer.guesses.length) % offer.guesses.length;
  [...list.children].forEach((each, i) => each.classList.toggle("marked", i === marked));
  list.scrollLeft = marked && list.children[marked].offsetLeft - list.firstChild.offsetLeft;
}

function take(rank) {
  const { before, begun, guesses } = offer;
  if (!isAt(offer) || !guesses[rank]) return;
  const { rest, insertion, then } = guesses[rank];
  replace(before.length - begun.length, before.length + rest.length, insertion);
  taken = { before: beforeCaret(), then, rest };
}

/** A sign that is typed right after a suggestion goes before its space. */
function follow(event) {
  const key = event.inputType === "insertLineBreak" ? "\n" : event.data;
  const { before, then, rest } = taken;
  taken = {};
  if (event.isComposing || before !== beforeCaret() || !Object.hasOwn(then, key)) return;
  event.preventDefault();
  const keepsSpace = rest.endsWith(" ") && !/\s$/.test(then[key]); // which stood there before
  replace(before.length - 1, draft.selectionEnd - keepsSpace, then[key]);
  if (then[key] !== key) taken = { before: beforeCaret(), then, rest };
}

/** Tab may come before its suggestion does. It is dropped if the user has gone on meanwhile. */
async function onTab(event) {
  event.preventDefault(); // even with nothing to take, or the next keys would go to a button
  if (isAway() && !isAt(offer)) return;
  const [pressed, time] = [place(), performance.now()];
  if (!isAt(offer)) await suggest();
  if (isAt(pressed) && document.activeElement === draft && performance.now() < time + LATEST) take(marked);
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || ["Shift", "Control", "Alt", "Meta"].includes(event.key)) return;
  if (event.target !== draft || event.key === "Escape") tabLeaves = true;
  else if (event.key !== "Tab") tabLeaves = false;
  else if (!tabLeaves && !event.shiftKey) onTab(event);
});
draft.addEventListener("keydown", (event) => {
  if (!event.altKey || !["ArrowDown", "ArrowUp"].includes(event.key)) return;
  event.preventDefault();
  mark(marked + (event.key === "ArrowDown" ? 1 : -1));
});
draft.addEventListener("pointerdown", () => (tabLeaves = false));
draft.addEventListener("beforeinput", follow);
draft.addEventListener("input", () => {
  tabLeaves = false;
  suggest();
});
draft.addEventListener("selectionchange", suggest);
list.addEventListener("mousedown", (event) => event.preventDefault()); // a phone keeps its keyboard up
