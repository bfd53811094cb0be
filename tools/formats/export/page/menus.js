// The choices in the toolbar's menus.

/** @typedef {import("./data.js").Profile} Profile */

const MOST_IDS = 200;

/**
 * @param {Profile} profile
 * @param {"process" | "thread"} field
 * @param {number} count
 * @returns {{samples: Float64Array, busiest: number[]}}
 */
function rankBy({ about, cells }, field, count) {
  const samples = new Float64Array(count);
  for (let i = 0; i < about.cells; i++)
    samples[about.series[cells.series[i]][field]] += cells.samples[i];
  return { samples, busiest: [...samples.keys()].sort((a, b) => samples[b] - samples[a]) };
}

/**
 * Lists processes by name, and by pid where a name has several, the busiest first.
 * @param {Profile} profile
 * @param {HTMLSelectElement} menu
 */
export function listProcesses(profile, menu) {
  const { about } = profile;
  const { samples, busiest } = rankBy(profile, "process", about.processes.length);

  /** @type {Map<string, {samples: number, count: number, pids: number[]}>} */
  const names = new Map();
  busiest.forEach((process, rank) => {
    const { name, pid } = about.processes[process];
    const group = names.get(name) ?? { samples: 0, count: 0, pids: [] };
    names.set(name, group);
    group.samples += samples[process];
    group.count++;
    if (pid !== null && rank < MOST_IDS) group.pids.push(pid);
  });
  for (const [name, { count, pids }] of [...names].sort((a, b) => b[1].samples - a[1].samples)) {
    menu.add(new Option(name, `:${name}`));
    if (count === 1) continue;
    for (const pid of pids) menu.add(new Option(`\u2003${name}, pid ${pid}`, `${pid}:${name}`));
  }
}

/**
 * @param {Profile} profile
 * @param {HTMLSelectElement} menu
 */
export function listThreads(profile, menu) {
  const { threads } = profile.about;
  for (const thread of rankBy(profile, "thread", threads.length).busiest.slice(0, MOST_IDS)) {
    const { name, tid } = threads[thread];
    menu.add(new Option(tid === null ? name : `${name}, tid ${tid}`, `${thread}`));
  }
  menu.hidden = threads.length < 2;
}

/**
 * @param {Profile} profile
 * @param {HTMLSelectElement} menu
 */
export function listWaits({ about }, menu) {
  const kinds = new Set(about.series.flatMap(({ wait }) => wait ?? []));
  for (const kind of [...kinds].sort()) menu.add(new Option(kind, kind));
}
