// Sums over the cells that the reader's filters let through.
import { rangeOf } from "./state.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./state.js").State} State */

/**
 * Three sums for each node or function. A comparison has no `samples`, and only it has `before`.
 * @typedef {{value: Float64Array, before: Float64Array, samples: Float64Array}} Sums
 */

/**
 * @typedef {object} Weights
 * @property {Sums} ending By node, of the stacks that end there.
 * @property {Sums} self By node.
 * @property {Sums} total By node, with all that it calls.
 * @property {Float64Array} scales By series: 0 for those that are filtered out.
 * @property {[number, number]} range The first and last slice.
 * @property {string} event
 * @property {string} unit
 * @property {boolean} compares
 */

/**
 * @param {boolean} compares
 * @returns {(keyof Sums)[]}
 */
function sumsInUse(compares) {
  return ["value", compares ? "before" : "samples"];
}

/**
 * @param {number} count
 * @returns {Sums}
 */
function zeroSums(count) {
  const zeros = () => new Float64Array(count);
  return { value: zeros(), before: zeros(), samples: zeros() };
}

/**
 * @param {Profile} profile
 * @param {State} state
 * @returns {number}
 */
export function eventOf({ about }, state) {
  return Math.max(about.events.findIndex(({ name }) => name === state.event), 0);
}

/**
 * @param {Profile["cells"]} cells
 * @param {Int32Array} node By cell.
 * @param {Float64Array} amounts By cell.
 * @param {Float64Array} scales By series.
 * @param {[number, number]} range
 * @param {Float64Array} sums By node.
 */
function addCells({ series, slice }, node, amounts, scales, [first, last], sums) {
  for (let i = 0; i < amounts.length; i++)
    if (slice[i] >= first && slice[i] <= last) sums[node[i]] += amounts[i] * scales[series[i]];
}

/**
 * @param {Int32Array} parent
 * @param {Float64Array} sums By node.
 */
function addUpwards(parent, sums) {
  for (let node = sums.length - 1; node > 0; node--) sums[parent[node]] += sums[node];
}

/**
 * @param {Profile} profile
 * @param {State} state
 * @returns {Weights}
 */
export function weigh(profile, state) {
  const { about, nodes, cells } = profile;
  const event = eventOf(profile, state);
  /** @type {[number, number]} */
  const range = rangeOf(state) ?? [0, about.timeline?.count ?? 0];
  const compares = about.scales.length > 1;
  /** @type {(side: number, scale: number) => Float64Array} */
  const scalesOf = (side, scale) =>
    Float64Array.from(about.series, (series) => {
      const { name, pid } = about.processes[series.process];
      const isChosen =
        (!state.process || name === state.process) &&
        (!state.pid || `${pid}` === state.pid) &&
        (!state.thread || `${series.thread}` === state.thread) &&
        (!state.wait || series.wait === state.wait);
      return isChosen && series.event === event && series.side === side ? scale : 0;
    });

  const side = about.scales.length - 1;
  const scales = scalesOf(side, about.scales[side]);
  /** @type {(node: Int32Array) => Sums} */
  const sumAt = (node) => {
    const sums = zeroSums(about.nodes);
    addCells(cells, node, cells.value, scales, range, sums.value);
    if (compares)
      addCells(cells, node, cells.value, scalesOf(0, about.scales[0]), range, sums.before);
    else addCells(cells, node, cells.samples, scales, range, sums.samples);
    return sums;
  };

  const ending = sumAt(cells.node);
  const total = { ...ending };
  for (const name of sumsInUse(compares)) {
    total[name] = ending[name].slice();
    addUpwards(nodes.parent, total[name]);
  }
  const { name = "", unit = "" } = about.events[event] ?? {};
  return { ending, self: sumAt(cells.self), total, scales, range, event: name, unit, compares };
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {Uint8Array | null} only By node, whether its stack counts.
 * @returns {Float64Array} The value in each slice of time, whatever the range.
 */
export function weighSlices({ about, cells }, { scales }, only) {
  const { node, series, slice, value } = cells;
  const slices = new Float64Array(about.timeline?.count ?? 1);
  for (let i = 0; i < value.length; i++)
    if (!only || only[node[i]]) slices[slice[i]] += value[i] * scales[series[i]];
  return slices;
}

/**
 * Self and total by function. A stack counts once in a total, however often the function recurs.
 * @param {Profile} profile
 * @param {Weights} weights
 * @returns {{self: Sums, total: Sums}}
 */
export function weighFunctions({ about, nodes }, weights) {
  const count = about.functions.name.length;
  const self = zeroSums(count);
  const total = zeroSums(count);
  for (const name of sumsInUse(weights.compares)) {
    const countedUntil = new Int32Array(count);
    const [ownOfNode, allOfNode] = [weights.self[name], weights.total[name]];
    const [own, all] = [self[name], total[name]];
    for (let node = 1; node < about.nodes; node++) {
      const fn = nodes.fn[node];
      own[fn] += ownOfNode[node];
      if (node < countedUntil[fn]) continue;
      all[fn] += allOfNode[node];
      countedUntil[fn] = nodes.end[node];
    }
  }
  return { self, total };
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @returns {Map<number, string>} By function, the kinds of its own waits, the longest first.
 */
export function waitsOfFunctions({ about, nodes, cells }, { scales, range }) {
  /** @type {Map<number, Map<string, number>>} */
  const sums = new Map();
  for (let i = 0; i < about.cells; i++) {
    const { wait } = about.series[cells.series[i]];
    const slice = cells.slice[i];
    if (!wait || !scales[cells.series[i]] || slice < range[0] || slice > range[1]) continue;
    const fn = nodes.fn[cells.self[i]];
    const kinds = sums.get(fn) ?? new Map();
    sums.set(fn, kinds.set(wait, (kinds.get(wait) ?? 0) + cells.value[i]));
  }
  /** @type {(kinds: Map<string, number>) => string} */
  const list = (kinds) => [...kinds].sort((a, b) => b[1] - a[1]).map(([kind]) => kind).join(", ");
  return new Map([...sums].map(([fn, kinds]) => [fn, list(kinds)]));
}
