// The toolbar and the keys that work anywhere on the page.
import { byId } from "./dom.js";
import { listProcesses, listThreads, listWaits } from "./menus.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./state.js").State} State */
/** @typedef {(changes: Partial<State>, isStep?: boolean) => void} Update */

const VIEWS = ["flame", "inverted", "functions"];
const UNFILTERED = {
  zoom: "", invertedZoom: "", search: "", only: "", range: "",
  process: "", pid: "", thread: "", wait: "",
};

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

/** Gives the keys back to the graph or the table. */
export function focusView() {
  const graph = byId("graph", HTMLElement);
  (graph.hidden ? byId("table", HTMLElement) : graph).focus();
}

/** Shows the name that the footer has, whole and selected. */
function showWholeName() {
  const text = byId("whole-name", HTMLTextAreaElement);
  text.value = byId("name", HTMLElement).textContent ?? "";
  byId("name-dialog", HTMLDialogElement).showModal();
  text.select();
}

export class Controls {
  /**
   * @param {Profile} profile
   * @param {Update} update
   * @param {(direction: number) => void} step To the next or the previous match.
   */
  constructor(profile, update, step) {
    this.update = update;
    this.step = step;
    this.series = profile.about.series;
    this.search = byId("search", HTMLInputElement);
    this.processes = byId("process", HTMLSelectElement);
    this.threads = byId("thread", HTMLSelectElement);
    this.waits = byId("wait", HTMLSelectElement);
    this.events = byId("event", HTMLSelectElement);
    this.reset = byId("reset", HTMLButtonElement);

    listProcesses(profile, this.processes);
    listThreads(profile, this.threads);
    listWaits(profile, this.waits);
    for (const { name } of profile.about.events) this.events.add(new Option(name, name));
    this.events.hidden = profile.about.events.length < 2;

    for (const view of VIEWS) onClick(`show-${view}`, () => update({ view }));
    this.search.addEventListener("input", () =>
      update({ search: this.search.value, only: "" }, false)
    );
    this.events.addEventListener("change", () => update({ event: this.events.value, wait: "" }));
    this.threads.addEventListener("change", () => update({ thread: this.threads.value }));
    this.waits.addEventListener("change", () => update({ wait: this.waits.value }));
    this.processes.addEventListener("change", () => {
      const [pid, ...name] = this.processes.value.split(":");
      update({ pid, process: name.join(":") });
    });
    onClick("reset", () => update(UNFILTERED));
    onClick("theme", () => update({ theme: otherTheme() }, false));
    onClick("show-help", () => byId("help", HTMLDialogElement).showModal());
    onClick("name", showWholeName);
    onClick("next", () => step(1));
    onClick("previous", () => step(-1));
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
    this.threads.value = state.thread;
    this.waits.value = state.wait;
    this.waits.hidden = !this.series.some((series) => series.event === event && series.wait);
    this.events.selectedIndex = event;
    this.reset.disabled = !Object.entries(state).some(([key, value]) => key in UNFILTERED && value);
    document.documentElement.dataset.theme = state.theme;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (document.querySelector("dialog[open]")) return;
    const { key, target } = event;
    if (target === this.search || target instanceof HTMLSelectElement) {
      if (target === this.search && key === "Escape") this.update({ search: "", only: "" }, false);
      if (target === this.search && key === "Enter") this.step(event.shiftKey ? -1 : 1);
      if (key === "Escape" || (target === this.search && key === "Enter")) focusView();
      return;
    }
    /** @type {Record<string, string>} */
    const buttons = {
      1: "show-flame", 2: "show-inverted", 3: "show-functions",
      n: "next", N: "previous", c: "name", t: "theme", "?": "show-help", Escape: "reset",
    };
    if (key === "/") this.search.select();
    else if (key === "p") this.processes.focus();
    else if (key in buttons) byId(buttons[key], HTMLElement).click();
    else return;
    event.preventDefault();
  }
}
