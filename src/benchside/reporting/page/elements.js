"use strict";

const SETTINGS = JSON.parse(document.getElementById("settings").textContent);

/** The only way in which anything is put on the page, so that text always stays text. Empty children are dropped. */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Only a full score reads 1, and only a zero reads 0. */
function scoreText(score) {
  return Number.isInteger(score) ? String(score) : score.toFixed(3);
}

function badge(trial) {
  const [sign, kind] = trial.score === 1 ? ["✓ ", "sure"] : trial.score === 0 ? ["✗ ", "poor"] : ["", ""];
  return el("span", { class: `kind ${kind}` }, sign, trial.outcome === "scored" ? scoreText(trial.score) : trial.outcome);
}

/** The browser's address: the present filters, with these changes. */
function address(state, changes) {
  return `#trials?${new URLSearchParams(Object.entries({ ...state, ...changes }).filter(([, value]) => value))}`;
}

// Paper cannot be unfolded. The folded pairs stay so, since there can be hundreds.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open], .more)");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
