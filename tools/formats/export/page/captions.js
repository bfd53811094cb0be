// The words around the graph: the heading, the totals, and what the pointer is on.
import { byId, make } from "./dom.js";
import { amount, change, percent, verdictText } from "./words.js";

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

/**
 * @param {Weights} weights
 * @param {string | undefined} verdict
 */
export function showTotal({ total, event, unit, compares }, verdict) {
  const [value, before] = [total.value[0], total.before[0]];
  const counted = `${amount(total.samples[0], "")} ${event === "off-cpu" ? "waits" : "samples"}`;
  const name = unit === "ns" ? `of ${event}` : event;
  const isPlainCount = unit !== "ns" && value === total.samples[0];
  byId("total", HTMLElement).textContent = compares
    ? `${change(before, value, unit)} ${name}${verdict ? `: ${verdictText(verdict)}` : ""}`
    : `${amount(value, unit)} ${name}${isPlainCount ? "" : ` in ${counted}`}`;
  byId("empty", HTMLElement).hidden = value + before > 0;
}

/**
 * @param {number} count Of the places that the search found.
 * @param {number} current The index of the one that is zoomed to, or -1.
 */
export function showPlaces(count, current) {
  byId("stepper", HTMLElement).hidden = !count;
  const places = `${amount(count, "")} ${count === 1 ? "place" : "places"}`;
  byId("places", HTMLElement).textContent = current < 0 ? places : `${current + 1} of ${places}`;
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
  const counted = weights.event === "off-cpu" ? "waits" : "samples";
  const verdict = verdictText(functions.totalVerdict?.[box.fn]);
  if (!weights.compares) parts.push(`${amount(box.samples, "")} ${counted}`);
  if (verdict) parts.push(`in all of its calls: ${verdict}`);
  if (functions.kind[box.fn] === "inlined") parts.push("inlined");
  parts.push(images[functions.image[box.fn]]);
  const name = byId("name", HTMLElement);
  name.textContent = name.title = byId("boxes", HTMLElement).title = functions.name[box.fn];
  const spans = parts.filter(Boolean).map((text) => make("span", "", text));
  byId("measures", HTMLElement).replaceChildren(...spans);
}
