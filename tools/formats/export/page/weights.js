// Sums over the cells that the reader's filters let through.
import { spanOf } from "./state.js";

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
 * @property {boolean[]} chosen By series, whether it passes the filters, whatever its event.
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
function eventOf({ about }, state) {
  return Math.max(about.events.findIndex(({ name }) => name === state.event), 0);
}

/**
 * @param {Profile} profile
 * @param {State} state
 * @returns {[number, number]} The first and last slice of its range.
 */
function slicesOf({ about: { timeline } }, state) {
  const span = spanOf(state.range);
  if (!timeline || !span) return [0, (timeline?.count ?? 1) - 1];
  const [first, end] = span.map((time) => Math.round((time - timeline.start) / timeline.step));
  return [Math.max(first, 0), Math.min(end, timeline.count) - 1];
}

/**
 * @param {Profile} profile
 * @param {State} state
 * @returns {boolean[]} By series, whether the filters let it through, whatever its event.
 */
function chooseSeries({ about }, state) {
  /** @type {(wanted: string, value: string | number | null) => boolean} */
  const passes = (wanted, value) => !wanted || wanted === `${value}`;
  return about.series.map((series) => {
    const [process, thread] = [about.processes[series.process], about.threads[series.thread]];
    return (
      passes(state.service, series.service) &&
      passes(state.process || state.task, process.name) &&
      passes(state.pid, process.pid) &&
      passes(state.comm, thread.name) &&
      passes(state.tid, thread.tid) &&
      passes(state.wait, series.wait)
    );
  });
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
  const range = slicesOf(profile, state);
  const chosen = chooseSeries(profile, state);
  const compares = about.scales.length > 1;
  /** @type {(side: number, scale: number) => Float64Array} */
  const scalesOf = (side, scale) =>
    Float64Array.from(about.series, (series, index) =>
      chosen[index] && series.event === event && series.side === side ? scale : 0
    );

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
  const self = sumAt(cells.self);
  return { ending, self, total, chosen, scales, range, event: name, unit, compares };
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
