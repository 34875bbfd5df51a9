// What the views share. Text reaches the page through `element` alone, and so never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Says what is wrong in one place of the page or, with no `problem`, takes that back. */
export function report(place, problem = "") {
  const shown = byId(`${place}-problem`);
  if (shown.textContent !== problem) shown.textContent = problem;
}

export function percent(probability) {
  if (probability > 0 && probability < 0.001) return "<0.1%";
  if (probability < 1 - 1e-12 && probability > 0.999) return ">99.9%";
  return `${(100 * probability).toFixed(1)}%`;
}

/** Fills a `.meter` to a probability, if there is one, which its last child spells out. */
export function setMeter(meter, probability) {
  meter.style.setProperty("--share", probability ?? 0);
  meter.lastChild.textContent = probability === undefined ? "?" : percent(probability);
}

export function meter(tag, { text, probability }, properties = {}) {
  const parts = [element("bdi", {}, text), " ", element("small")];
  const made = element(tag, { className: "meter", ...properties }, ...parts);
  setMeter(made, probability);
  return made;
}

// Each tab has its own storage, so that two never overwrite each other's draft.
const unkept = new Set();

export function remember(name, value) {
  try {
    sessionStorage.setItem(`lmkit ${name}`, JSON.stringify(value));
    unkept.delete(name);
  } catch {
    unkept.add(name);
  }
  report("storage", unkept.size ? "The browser will not keep your work, so a reload would lose it." : "");
}

export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`lmkit ${name}`));
  } catch {
    return null; // storage is switched off, as `remember` will say
  }
}

/** Keeps an element from getting lower at one width, which would move what is below it, or the page. */
export function keepHeight(part) {
  let width;
  const observer = new ResizeObserver(async () => {
    await new Promise(requestAnimationFrame); // an observer may not resize what it observes
    if (part.offsetWidth !== width) part.style.minHeight = "";
    width = part.offsetWidth;
    part.style.minHeight = getComputedStyle(part).height;
  });
  observer.observe(part);
}

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/** Runs `work` once at a time, and once more for all the calls that came meanwhile. */
export function coalesced(work) {
  let running = null;
  let isWanted = false;
  async function drain() {
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isWanted = true;
    return (running ??= drain());
  };
}

/** Lets the arrow keys, Home and End move among some buttons, choosing each. */
export function rove(group) {
  group.addEventListener("keydown", (event) => {
    const buttons = [...group.querySelectorAll("button")];
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    const next = buttons.at(to % buttons.length);
    next.focus();
    next.click();
  });
}
