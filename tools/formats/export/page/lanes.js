// A profile's cells by thread and by process, in the order in which those first ran.

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./data.js").Series} Series */
/**
 * @typedef {object} Lane
 * @property {string} id
 * @property {string} name
 * @property {string} number "pid 7" or "tid 8".
 * @property {number | null} tid
 * @property {"process" | "thread" | "both"} kind A process of one thread has one lane for both.
 * @property {number[]} cells
 * @property {number} first The index of its first slice.
 * @property {number} last The index of its last slice.
 * @property {number} running In nanoseconds.
 */

export const STATES = ["running", "runnable", "blocked"];

/**
 * @param {Series} series
 * @returns {number} An index of STATES.
 */
export function stateOf({ wait }) {
  return !wait ? 0 : wait === "run queue" || wait === "throttled" ? 1 : 2;
}

/**
 * @param {import("./data.js").About} about
 * @returns {number[]} The events that together cover a thread's time, and cover none of it twice.
 */
export function eventsOfLanes({ events }) {
  const names = events.map(({ name }) => name);
  if (names.includes("wall")) return [names.indexOf("wall")];
  const timer = events.findIndex(({ name, unit }) => unit === "ns" && name !== "off-cpu");
  return [timer, names.indexOf("off-cpu")].filter((event) => event >= 0);
}

/**
 * @param {Profile} profile
 * @param {import("./weights.js").Weights} weights
 * @returns {Map<number | string, Map<string, Lane>>} By pid or else name, then by the lane's id. So
 *     a process keeps its lane through an exec.
 */
function threadLanes({ about, cells }, { chosen, range }) {
  const events = eventsOfLanes(about);
  /** @type {Map<number | string, Map<string, Lane>>} */
  const processes = new Map();
  /** @type {(series: Series) => Lane} */
  const laneOf = ({ process, thread }) => {
    const { name, tid } = about.threads[thread];
    const owner = about.processes[process].pid ?? about.processes[process].name;
    const id = `${owner}.${tid ?? name}`;
    const lanes = processes.get(owner) ?? new Map();
    const lane = lanes.get(id) ?? {
      id, name, number: tid === null ? "" : `tid ${tid}`, tid, kind: "thread",
      cells: [], first: Infinity, last: -1, running: 0,
    };
    processes.set(owner, lanes.set(id, lane));
    return lane;
  };
  /** @type {Lane[]} */
  const bySeries = [];
  cells.series.forEach((index, cell) => {
    const [series, slice] = [about.series[index], cells.slice[cell]];
    if (!chosen[index] || !events.includes(series.event)) return;
    if (slice < range[0] || slice > range[1]) return;
    const lane = (bySeries[index] = bySeries[index] ?? laneOf(series));
    lane.cells.push(cell);
    lane.first = Math.min(lane.first, slice);
    lane.last = Math.max(lane.last, slice);
    lane.running += series.wait ? 0 : cells.value[cell];
  });
  return processes;
}

/**
 * A thread is born with its parent's name, and may take its own within the same slice.
 * @param {Profile} profile
 * @param {Lane} lane
 * @returns {string} Of those that it had at its end, the one that it had longest.
 */
function lastName({ about, cells }, lane) {
  /** @type {(cell: number) => string} */
  const nameOf = (cell) => about.threads[about.series[cells.series[cell]].thread].name;
  /** @type {Map<string, number>} */
  const times = new Map();
  for (const cell of lane.cells) if (cells.slice[cell] === lane.last) times.set(nameOf(cell), 0);
  for (const cell of lane.cells) {
    const time = times.get(nameOf(cell));
    if (time !== undefined) times.set(nameOf(cell), time + cells.value[cell]);
  }
  return [...times].sort((a, b) => b[1] - a[1])[0][0];
}

/**
 * @param {Profile} profile
 * @param {import("./weights.js").Weights} weights
 * @returns {Lane[]} Each one's cells are in the order of their nodes, unless it is a "process".
 */
export function findLanes(profile, weights) {
  /** @type {(a: Lane, b: Lane) => number} */
  const byStart = (a, b) =>
    a.first - b.first || (a.tid ?? 0) - (b.tid ?? 0) || a.last - b.last;
  const groups = [...threadLanes(profile, weights)].map(([owner, lanes]) => {
    const threads = [...lanes.values()].sort(byStart);
    for (const lane of threads) lane.name = lastName(profile, lane);
    const hasPid = typeof owner === "number";
    const name = hasPid ? (threads.find(({ tid }) => tid === owner) ?? threads[0]).name : owner;
    /** @type {Lane} */
    const both = { ...threads[0], name, number: hasPid ? `pid ${owner}` : "", kind: "both" };
    if (threads.length === 1) return [both];
    /** @type {Lane} */
    const whole = {
      ...both,
      id: `${owner}`,
      kind: "process",
      cells: threads.flatMap(({ cells }) => cells),
      last: threads.reduce((last, lane) => Math.max(last, lane.last), 0),
      running: threads.reduce((sum, { running }) => sum + running, 0),
    };
    return [whole, ...threads];
  });
  return groups.sort((a, b) => byStart(a[0], b[0])).flat();
}

/**
 * @param {Profile} profile
 * @param {Lane} lane
 * @returns {Float64Array[]} For each of STATES, the nanoseconds in each slice from its first.
 */
export function weighStates({ about, cells }, { cells: own, first, last }) {
  const times = STATES.map(() => new Float64Array(last - first + 1));
  for (const cell of own) {
    const state = stateOf(about.series[cells.series[cell]]);
    times[state][cells.slice[cell] - first] += cells.value[cell];
  }
  return times;
}
