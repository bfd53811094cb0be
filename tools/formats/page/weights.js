// Sums over the cells that the reader's filters let through.
import { rangeOf } from "./state.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./state.js").State} State */

/**
 * Three sums for each node or function. `before` is zero unless the page compares two profiles.
 * @typedef {{value: Float64Array, before: Float64Array, samples: Float64Array}} Sums
 */

/**
 * @typedef {object} Weights
 * @property {Sums} self By node.
 * @property {Sums} total By node, with all that it calls.
 * @property {number[]} scales By series: 0 for those that are filtered out.
 * @property {string} unit
 * @property {boolean} compares
 */

const SUM_NAMES = /** @type {const} */ (["value", "before", "samples"]);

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
 * @param {Profile} profile
 * @param {State} state
 * @returns {Weights}
 */
export function weigh(profile, state) {
  const { about, nodes, cells } = profile;
  const event = eventOf(profile, state);
  const [first, last] = rangeOf(state) ?? [0, Infinity];
  const compares = about.scales.length > 1;
  const self = zeroSums(about.nodes);

  const scales = about.series.map((series) => {
    const { name, pid } = about.processes[series.process];
    const wanted =
      (!state.process || name === state.process) && (!state.pid || `${pid}` === state.pid);
    return wanted && series.event === event ? about.scales[series.side] : 0;
  });
  const targets = about.series.map(({ side }) => self[compares && side === 0 ? "before" : "value"]);
  for (let i = 0; i < about.cells; i++) {
    const series = cells.series[i];
    const slice = cells.slice[i];
    if (!scales[series] || slice < first || slice > last) continue;
    targets[series][cells.node[i]] += cells.value[i] * scales[series];
    self.samples[cells.node[i]] += cells.samples[i];
  }

  const total = { ...self };
  for (const name of SUM_NAMES) {
    const sums = (total[name] = self[name].slice());
    for (let node = about.nodes - 1; node > 0; node--) sums[nodes.parent[node]] += sums[node];
  }
  return { self, total, scales, unit: about.events[event]?.unit ?? "", compares };
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {Uint8Array | null} only By node, whether its stack counts.
 * @returns {Float64Array} The value in each slice of time, whatever the range.
 */
export function weighSlices({ about, cells }, { scales }, only) {
  const slices = new Float64Array(about.timeline?.count ?? 1);
  for (let i = 0; i < about.cells; i++)
    if (!only || only[cells.node[i]])
      slices[cells.slice[i]] += cells.value[i] * scales[cells.series[i]];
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
  for (const name of SUM_NAMES) {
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
