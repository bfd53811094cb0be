// The words around the graph: the heading, the totals, and what the pointer is on.
import { byId, make } from "./dom.js";
import { amount, change, percent } from "./words.js";

/** @typedef {import("./data.js").About} About */
/** @typedef {import("./weights.js").Weights} Weights */

/** @param {About} about */
export function showHeading({ title, facts, warnings, scales }) {
  document.title = `${title} – tally`;
  byId("title", HTMLElement).textContent = title;
  byId("facts", HTMLElement).replaceChildren(...facts.map((fact) => make("span", "", fact)));
  const [first = "", ...others] = warnings;
  const count = make("b", "", others.length ? `${warnings.length} notes: ` : "");
  byId("notes", HTMLElement).hidden = !first;
  byId("first-warning", HTMLElement).replaceChildren(count, first);
  byId("warnings", HTMLElement).replaceChildren(...others.map((text) => make("li", "", text)));
  byId(scales.length > 1 ? "change-legend" : "kind-legend", HTMLElement).hidden = false;
}

/**
 * @param {{value: number, before: number}} part
 * @param {Weights} weights
 * @returns {string}
 */
function measureOf({ value, before }, { unit, compares, total }) {
  if (compares) return change(before, value, unit);
  return `${amount(value, unit)} (${percent(value, total.value[0])})`;
}

/** @param {Weights} weights */
export function showTotal({ total, unit, compares }) {
  byId("total", HTMLElement).textContent = compares
    ? change(total.before[0], total.value[0], unit)
    : `${amount(total.value[0], unit)} in ${amount(total.samples[0], "")} samples`;
  byId("empty", HTMLElement).hidden = total.value[0] + total.before[0] > 0;
}

/**
 * @param {{value: number, before: number} | null} matched
 * @param {Weights} weights
 */
export function showMatched(matched, weights) {
  byId("matched", HTMLElement).textContent = !matched
    ? ""
    : matched.value + matched.before > 0
      ? `Matched ${measureOf(matched, weights)}`
      : "No match";
}

/**
 * @param {About} about
 * @param {Weights} weights
 * @param {import("./boxes.js").Box} box
 */
export function showBox({ functions, images }, weights, box) {
  const parts = [measureOf(box, weights)];
  if (box.own) parts.push(`self ${measureOf(box.own, weights)}`);
  if (!weights.compares) parts.push(`${amount(box.samples, "")} samples`);
  if (functions.kind[box.fn] === "inlined") parts.push("inlined");
  parts.push(images[functions.image[box.fn]]);
  const name = byId("name", HTMLElement);
  name.textContent = name.title = byId("boxes", HTMLElement).title = functions.name[box.fn];
  const spans = parts.filter(Boolean).map((text) => make("span", "", text));
  byId("measures", HTMLElement).replaceChildren(...spans);
}
