// The words around the graph: the heading, the totals, and what the pointer is on.
import { byId, make, makeButton, showChildren } from "./dom.js";
import { otherFlags, withFlag } from "./state.js";
import { amount, change, percent, verdictText } from "./words.js";

/** @typedef {import("./data.js").About} About */
/** @typedef {import("./weights.js").Weights} Weights */

/** @param {About} about */
export function showHeading({ title, facts, warnings, scales, estimated }) {
  document.title = `${title} – tally`;
  byId("title", HTMLElement).textContent = title;
  byId("facts", HTMLElement).replaceChildren(...facts.map((fact) => make("span", "", fact)));
  byId("accuracy", HTMLElement).textContent = estimated ? "estimate" : "exact";
  byId("accuracy", HTMLElement).className = estimated ? "estimated" : "";
  const [first = "", ...others] = warnings;
  const count = make("b", "", others.length ? `${warnings.length} notes: ` : "");
  byId("notes", HTMLElement).hidden = !first;
  byId("first-warning", HTMLElement).replaceChildren(count, first);
  byId("warnings", HTMLElement).replaceChildren(...others.map((text) => make("li", "", text)));
  byId("change-legend", HTMLElement).hidden = scales.length === 1;
  byId("kind-legend", HTMLElement).hidden = scales.length > 1;
}

/**
 * @param {{value: number, before: number}} part
 * @param {Weights} weights
 * @returns {string}
 */
export function measureOf({ value, before }, { unit, compares, total }) {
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
  const name = unit === "ns" || unit === "bytes" ? `of ${event}` : event;
  const isPlainCount = unit !== "ns" && value === total.samples[0];
  byId("total", HTMLElement).textContent = compares
    ? `${change(before, value, unit)} ${name}${verdict ? `: ${verdictText(verdict)}` : ""}`
    : `${amount(value, unit)} ${name}${isPlainCount ? "" : ` in ${counted}`}`;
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
  byId("boxes", HTMLElement).title = functions.name[box.fn];
  showDetails(functions.name[box.fn], parts);
}

/**
 * @param {string} text
 * @param {string[]} parts Empty ones are left out.
 */
export function showDetails(text, parts) {
  const name = byId("name", HTMLElement);
  name.textContent = name.title = text;
  const spans = parts.filter(Boolean).map((part) => make("span", "", part));
  byId("measures", HTMLElement).replaceChildren(...spans);
}

/** @param {string} text In place of a view; empty for none. */
export function showMessage(text) {
  byId("empty", HTMLElement).textContent = text;
  byId("empty", HTMLElement).hidden = !text;
}

/**
 * The flags that have no menu, each with a way to take it off.
 * @param {import("./state.js").State} state
 * @param {import("./state.js").Update} update
 */
export function showOtherFlags(state, update) {
  const chips = otherFlags(state).map((flag) => {
    const text = make("span", "", flag.replace("=", " "));
    const chip = makeButton("chip", () => update(withFlag(state, flag, false)), text, "×");
    chip.title = `Remove --${flag}`;
    return chip;
  });
  showChildren("flags", chips);
}

/** @param {string} lines The commands that give the same answer. */
export function showCommands(lines) {
  const rows = lines.split("\n").filter(Boolean).map((line) => {
    const code = make("code", "", line);
    const copy = makeButton("link", async () => {
      getSelection()?.selectAllChildren(code);
      await navigator.clipboard.writeText(line);
      copy.textContent = "Copied";
    }, "Copy");
    code.title = line;
    return make("p", "", code, copy);
  });
  byId("commands", HTMLElement).replaceChildren(...rows);
}
