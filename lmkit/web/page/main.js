// Shows the view that the address names, as in #/network/flu?fever=true.

import { byId, rove } from "./common.js";
import { check } from "./corrections.js";
import { draft } from "./draft.js";
import * as network from "./network.js";
import { ask } from "./server.js";
import { suggest } from "./suggestions.js";
import * as surprise from "./surprise.js";

function write() {
  suggest();
  check();
}

const views = new Map(Object.entries({ write, surprise: surprise.open, network: network.open }));

function showView() {
  const [, named, ...rest] = location.hash.split("/");
  const wanted = views.has(named) ? named : "write";
  for (const name of views.keys()) {
    const isShown = name === wanted;
    byId(name).hidden = !isShown;
    Object.assign(byId(`${name}-tab`), { ariaSelected: isShown, tabIndex: isShown ? 0 : -1 });
  }
  views.get(wanted)(rest.join("/"));
}

/** A double click on a button acts once, whatever the first click has put there. Two taps act twice. */
let [isOnButton, isTouch] = [false, false];
addEventListener("pointerdown", ({ pointerType }) => (isTouch = pointerType === "touch"));
function dropSecondClick(event) {
  if (event.detail === 1) isOnButton = Boolean(event.target.closest("button"));
  if (event.detail < 2 || !isOnButton || isTouch) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const type of ["mousedown", "click"]) addEventListener(type, dropSecondClick, { capture: true });
for (const name of views.keys()) byId(`${name}-tab`).onclick = () => (location.hash = `/${name}`);
rove(document.querySelector("[role=tablist]"));
addEventListener("hashchange", showView);
showView();
if (draft.value) draft.focus();

const { answer: model } = await ask("model");
if (model) {
  const words = model.vocabulary.toLocaleString("en");
  byId("model").textContent = `A model of order ${model.order}, with ${words} words.`;
}
