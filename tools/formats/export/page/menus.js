// The toolbar's menus of services, processes, threads and kinds of wait.
import { byId } from "./dom.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./data.js").Series} Series */
/** @typedef {import("./state.js").State} State */
/** @typedef {{label: string, changes: Partial<State>}} Choice */

const MOST_IDS = 200;

/**
 * @template T
 * @param {Profile} profile
 * @param {(series: Series) => T | null} keyOf
 * @returns {T[]} The one with the most samples first.
 */
function rankBy({ about, cells }, keyOf) {
  const bySeries = new Float64Array(about.series.length);
  for (let i = 0; i < about.cells; i++) bySeries[cells.series[i]] += cells.samples[i];
  /** @type {Map<T, number>} */
  const sums = new Map();
  about.series.forEach((series, index) => {
    const key = keyOf(series);
    if (key !== null) sums.set(key, (sums.get(key) ?? 0) + bySeries[index]);
  });
  return [...sums].sort((a, b) => b[1] - a[1]).map(([key]) => key);
}

/**
 * By name, and by pid where a name has several.
 * @param {Profile} profile
 * @returns {Choice[]}
 */
function processChoices(profile) {
  const { processes } = profile.about;
  const ranked = rankBy(profile, ({ process }) => processes[process]);
  return rankBy(profile, ({ process }) => processes[process].name)
    .slice(0, MOST_IDS)
    .flatMap((name) => {
      const named = ranked.filter((process) => process.name === name);
      const changes = named[0].isComm ? { task: name } : { process: name };
      const pids = ranked
        .slice(0, named.length > 1 ? MOST_IDS : 0)
        .filter((process) => process.name === name && process.pid !== null)
        .map(({ pid }) => ({ label: `\u2003${name}, pid ${pid}`, changes: { pid: `${pid}` } }));
      return [{ label: name, changes }, ...pids];
    });
}

/**
 * @param {Profile} profile
 * @returns {Choice[]}
 */
function threadChoices(profile) {
  return rankBy(profile, ({ thread }) => profile.about.threads[thread])
    .slice(0, MOST_IDS)
    .map(({ name, tid }) =>
      tid === null
        ? { label: name, changes: { comm: name } }
        : { label: `${name}, tid ${tid}`, changes: { tid: `${tid}` } }
    );
}

/**
 * @param {"service" | "wait"} key
 * @returns {(profile: Profile) => Choice[]}
 */
function choicesOf(key) {
  return (profile) =>
    rankBy(profile, (series) => series[key]).map((label) => ({ label, changes: { [key]: label } }));
}

class Menu {
  /**
   * @param {string} id
   * @param {(keyof State)[]} keys Those that its choices set.
   * @param {(profile: Profile) => Choice[]} findChoices
   * @param {import("./state.js").Update} update
   */
  constructor(id, keys, findChoices, update) {
    this.select = byId(id, HTMLSelectElement);
    this.keys = keys;
    this.findChoices = findChoices;
    /** @type {Profile | null} */
    this.listed = null;
    this.select.addEventListener("change", () => {
      const chosen = new URLSearchParams(this.select.value);
      update(Object.fromEntries(keys.map((key) => [key, chosen.get(key) ?? ""])));
    });
  }

  /**
   * @param {Partial<State>} state
   * @returns {string}
   */
  valueOf(state) {
    const pairs = this.keys.map((key) => [key, state[key] ?? ""]).filter(([, value]) => value);
    return `${new URLSearchParams(pairs)}`;
  }

  /**
   * A server's profile holds only what was chosen, so the choices from before that are kept.
   * @param {Profile | null} profile Null while the one that was asked for has not come.
   * @param {State} state
   */
  show(profile, state) {
    const { select } = this;
    const value = this.valueOf(state);
    if (profile && profile !== this.listed && !(value && this.listed)) {
      this.listed = profile;
      const options = this.findChoices(profile).map(
        ({ label, changes }) => new Option(label, this.valueOf(changes))
      );
      select.replaceChildren(select.options[0], ...options);
    }
    if (![...select.options].some((option) => option.value === value))
      select.add(new Option(this.keys.map((key) => state[key]).filter(Boolean).join(" "), value));
    select.value = value;
    select.hidden = !value && select.length < 3;
  }
}

/**
 * @param {import("./state.js").Update} update
 * @returns {Record<"service" | "process" | "thread" | "wait", Menu>}
 */
export function makeMenus(update) {
  return {
    service: new Menu("service", ["service"], choicesOf("service"), update),
    process: new Menu("process", ["process", "task", "pid"], processChoices, update),
    thread: new Menu("thread", ["comm", "tid"], threadChoices, update),
    wait: new Menu("wait", ["wait"], choicesOf("wait"), update),
  };
}
