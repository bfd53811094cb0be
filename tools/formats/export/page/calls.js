// One function, with what calls it and what it calls.
import { measureOf } from "./captions.js";
import { byId, make } from "./dom.js";
import { nameCell, shareCell } from "./table.js";
import { weighFunctions } from "./weights.js";
import { amount, change, verdictText } from "./words.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./weights.js").Weights} Weights */
/** @typedef {{value: number, before: number}} Part */

const MOST_NEIGHBOURS = 100;

/** Sums by function, in which a stack counts once however often the call recurs in it. */
class Neighbours {
  /**
   * @param {Profile} profile
   * @param {Weights} weights
   */
  constructor({ nodes }, { total }) {
    this.ends = nodes.end;
    this.total = total;
    /** @type {Map<number, Part & {countedUntil: number}>} */
    this.parts = new Map();
  }

  /**
   * @param {number} fn
   * @param {number} node The callee's node. Nodes must be added in preorder.
   */
  add(fn, node) {
    const part = this.parts.get(fn) ?? { value: 0, before: 0, countedUntil: 0 };
    if (node < part.countedUntil) return;
    part.value += this.total.value[node];
    part.before += this.total.before[node];
    part.countedUntil = this.ends[node];
    this.parts.set(fn, part);
  }

  /** @returns {[number, Part][]} The largest first. */
  get sorted() {
    return [...this.parts].sort(([, a], [, b]) => b.value + b.before - a.value - a.before);
  }
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {boolean[]} isChosen By function.
 * @returns {{callers: Neighbours, callees: Neighbours, self: Part, total: Part}}
 */
function weighCalls(profile, weights, isChosen) {
  const { about, nodes } = profile;
  const [callers, callees, whole] = [0, 1, 2].map(() => new Neighbours(profile, weights));
  const self = { value: 0, before: 0 };
  for (let node = 1; node < about.nodes; node++) {
    if (!weights.total.value[node] && !weights.total.before[node]) continue;
    const [fn, caller] = [nodes.fn[node], nodes.fn[nodes.parent[node]]];
    if (isChosen[caller]) callees.add(fn, node);
    if (!isChosen[fn]) continue;
    if (about.functions.kind[caller] !== "process") callers.add(caller, node);
    whole.add(0, node);
    self.value += weights.self.value[node];
    self.before += weights.self.before[node];
  }
  return { callers, callees, self, total: whole.parts.get(0) ?? { value: 0, before: 0 } };
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @returns {string} The name of the function with the most self time.
 */
export function hottestName(profile, weights) {
  const { value } = weighFunctions(profile, weights).self;
  const hottest = value.reduce((best, own, fn) => (own > value[best] ? fn : best), 0);
  return hottest ? profile.about.functions.name[hottest] : "";
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {string} symbol A name, or a runtime's function without its file and line.
 * @param {(symbol: string) => void} onChoose
 */
export function showCalls(profile, weights, symbol, onChoose) {
  const { functions, images } = profile.about;
  const isChosen = functions.name.map(
    (name, fn) =>
      functions.kind[fn] !== "process" &&
      (name === symbol || name.replace(/ \([^()]*:\d+\)$/, "") === symbol)
  );
  const { callers, callees, self, total } = weighCalls(profile, weights, isChosen);
  const fn = isChosen.indexOf(true);
  const facts = [
    `total ${measureOf(total, weights)}`,
    verdictText(functions.totalVerdict?.[fn]),
    `self ${measureOf(self, weights)}`,
    images[functions.image[fn]],
  ];
  const shown = total.value + total.before ? facts : ["No selected sample passes through it."];
  byId("symbol", HTMLElement).textContent = symbol;
  byId("symbol-facts", HTMLElement).replaceChildren(
    ...shown.filter(Boolean).map((fact) => make("span", "", fact))
  );

  /** @type {(id: string, neighbours: Neighbours) => void} */
  const list = (id, { sorted }) => {
    const rows = sorted.slice(0, MOST_NEIGHBOURS).map(([other, { value, before }]) => {
      const figures = weights.compares
        ? make("td", "", change(before, value, weights.unit))
        : shareCell(value, total.value, weights.unit);
      const name = nameCell(profile.about, other, () => onChoose(functions.name[other]));
      return make("tr", "", figures, name);
    });
    const left = sorted.length - rows.length;
    byId(id, HTMLElement).replaceChildren(...rows);
    byId(`${id}-left`, HTMLElement).textContent =
      left ? `and ${amount(left, "")} more` : rows.length ? "" : "None";
  };
  list("callers", callers);
  list("callees", callees);
}
