// The toolbar and the keys that work anywhere on the page.
import { byId } from "./dom.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./state.js").State} State */
/** @typedef {(changes: Partial<State>, isStep?: boolean) => void} Update */

const VIEWS = ["flame", "inverted", "functions"];
const MOST_PIDS = 200;
const UNFILTERED = { zoom: "", search: "", range: "", process: "", pid: "" };

/**
 * Lists processes by name, and by pid where a name has several, the busiest first.
 * @param {Profile} profile
 * @param {HTMLSelectElement} menu
 */
function listProcesses({ about, cells }, menu) {
  const samples = new Float64Array(about.processes.length);
  for (let i = 0; i < about.cells; i++)
    samples[about.series[cells.series[i]].process] += cells.samples[i];
  const busiest = [...samples.keys()].sort((a, b) => samples[b] - samples[a]);

  /** @type {Map<string, {samples: number, count: number, pids: number[]}>} */
  const names = new Map();
  busiest.forEach((process, rank) => {
    const { name, pid } = about.processes[process];
    const group = names.get(name) ?? { samples: 0, count: 0, pids: [] };
    names.set(name, group);
    group.samples += samples[process];
    group.count++;
    if (pid !== null && rank < MOST_PIDS) group.pids.push(pid);
  });
  for (const [name, { count, pids }] of [...names].sort((a, b) => b[1].samples - a[1].samples)) {
    menu.add(new Option(name, `:${name}`));
    if (count === 1) continue;
    for (const pid of pids) menu.add(new Option(`\u2003${name}, pid ${pid}`, `${pid}:${name}`));
  }
}

/**
 * @param {string} id
 * @param {() => void} action
 */
function onClick(id, action) {
  byId(id, HTMLButtonElement).addEventListener("click", action);
}

/** @returns {string} */
function otherTheme() {
  return getComputedStyle(document.documentElement).colorScheme === "dark" ? "light" : "dark";
}

export class Controls {
  /**
   * @param {Profile} profile
   * @param {Update} update
   */
  constructor(profile, update) {
    this.update = update;
    this.search = byId("search", HTMLInputElement);
    this.processes = byId("process", HTMLSelectElement);
    this.events = byId("event", HTMLSelectElement);
    this.reset = byId("reset", HTMLButtonElement);
    this.help = byId("help", HTMLDialogElement);

    listProcesses(profile, this.processes);
    for (const { name } of profile.about.events) this.events.add(new Option(name, name));
    this.events.hidden = profile.about.events.length < 2;

    for (const view of VIEWS) onClick(`show-${view}`, () => update({ view, zoom: "" }));
    this.search.addEventListener("input", () => update({ search: this.search.value }, false));
    this.events.addEventListener("change", () => update({ event: this.events.value }));
    this.processes.addEventListener("change", () => {
      const [pid, ...name] = this.processes.value.split(":");
      update({ pid, process: name.join(":") });
    });
    onClick("reset", () => update(UNFILTERED));
    onClick("theme", () => update({ theme: otherTheme() }, false));
    onClick("show-help", () => this.help.showModal());
    document.addEventListener("keydown", (event) => this.press(event));
  }

  /**
   * @param {State} state
   * @param {number} event
   */
  show(state, event) {
    for (const view of VIEWS)
      byId(`show-${view}`, HTMLElement).setAttribute("aria-pressed", `${view === state.view}`);
    if (this.search.value !== state.search) this.search.value = state.search;
    this.processes.value = `${state.pid}:${state.process}`;
    this.events.selectedIndex = event;
    this.reset.disabled = !Object.entries(state).some(([key, value]) => key in UNFILTERED && value);
    document.documentElement.dataset.theme = state.theme;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || this.help.open) return;
    const { key, target } = event;
    if (target === this.search) {
      if (key === "Escape") this.update({ search: "" }, false);
      if (key === "Escape" || key === "Enter") byId("graph", HTMLElement).focus();
      return;
    }
    if (target instanceof HTMLSelectElement && key !== "Escape") return;
    /** @type {Record<string, string>} */
    const buttons = {
      1: "show-flame", 2: "show-inverted", 3: "show-functions",
      t: "theme", "?": "show-help", Escape: "reset",
    };
    if (key === "/") this.search.select();
    else if (key === "p") this.processes.focus();
    else if (key in buttons) byId(buttons[key], HTMLElement).click();
    else return;
    event.preventDefault();
  }
}
