// The toolbar and the keys that work anywhere on the page.
import { byId, onClick, remembered } from "./dom.js";
import { showWholeName } from "./frame_menu.js";
import { makeMenus } from "./menus.js";
import { NO_FILTERS, otherFlags, withFlag } from "./state.js";

/** @typedef {import("./state.js").State} State */

/** By view, the element that takes its keys. */
export const VIEWS = new Map([
  ["flame", "graph"], ["inverted", "graph"], ["functions", "table"], ["calls", "listing"],
  ["lanes", "threads"],
]);
const UNFILTERED = { ...NO_FILTERS, zoom: "", invertedZoom: "", search: "", only: "", mark: "" };
/** @type {Record<string, string>} */
const BUTTON_KEYS = {
  1: "show-flame", 2: "show-inverted", 3: "show-functions", 4: "show-calls", 5: "show-lanes",
  n: "next", N: "previous", c: "name", a: "assembly", z: "zoom-in", Z: "zoom-out", b: "compare",
  s: "save", t: "theme", "?": "show-help", Escape: "reset",
};
/** @type {Record<string, string>} */
const FOCUS_KEYS = { p: "process", e: "event", r: "strip" };

/** @returns {string} */
function otherTheme() {
  return getComputedStyle(document.documentElement).colorScheme === "dark" ? "light" : "dark";
}

/**
 * @param {string} id
 * @param {boolean} isPressed
 */
function setPressed(id, isPressed) {
  byId(id, HTMLElement).setAttribute("aria-pressed", `${isPressed}`);
}

export class Controls {
  /**
   * @param {import("./page.js").Page} page
   * @param {import("./state.js").Update} update
   */
  constructor(page, update) {
    this.page = page;
    this.update = update;
    this.search = byId("search", HTMLInputElement);
    this.events = byId("event", HTMLSelectElement);
    this.period = byId("period", HTMLSelectElement);
    this.menus = makeMenus(update);
    this.listEvents = remembered((/** @type {string} */ lines) =>
      this.events.replaceChildren(...lines.split("\n").map((name) => new Option(name, name)))
    );

    for (const view of VIEWS.keys()) onClick(`show-${view}`, () => page.switchTo(view));
    this.search.addEventListener("input", () =>
      update({ search: this.search.value, only: "" }, false)
    );
    this.events.addEventListener("change", () => update({ event: this.events.value, wait: "" }));
    this.period.addEventListener("change", () =>
      update({ window: this.period.value, range: "", before: "" })
    );
    for (const flag of ["idle", "exact"])
      onClick(flag, () => update(withFlag(page.state, flag, true)));
    onClick("source", () => update({ code: "" }));
    onClick("assembly", () => update({ code: page.state.code ? "" : "assembly" }));
    onClick("reset", () => update(UNFILTERED));
    onClick("theme", () => update({ theme: otherTheme() }, false));
    onClick("show-help", () => byId("help", HTMLDialogElement).showModal());
    onClick("name", () => showWholeName(byId("name", HTMLElement).textContent ?? ""));
    onClick("next", () => page.step(1));
    onClick("previous", () => page.step(-1));
    document.addEventListener("keydown", (event) => this.press(event));
  }

  /**
   * @param {State} state
   * @param {import("./page.js").Answers} answers
   */
  show(state, { profile, isBusy, events, hasLanes }) {
    for (const view of VIEWS.keys()) setPressed(`show-${view}`, view === this.page.view);
    byId("show-lanes", HTMLElement).hidden = !hasLanes;
    setPressed("source", !state.code);
    setPressed("assembly", Boolean(state.code));
    if (this.search.value !== state.search) this.search.value = state.search;
    this.period.value = state.window;
    if (this.period.selectedIndex < 0) this.period.value = "zoomed";

    this.listEvents(events.join("\n"));
    this.events.selectedIndex = Math.max(events.indexOf(state.event), 0);
    const event = this.events.value;
    this.events.hidden = events.length < 2 || state.view === "lanes";
    for (const menu of Object.values(this.menus)) menu.show(isBusy ? null : profile, state);
    if (event !== "off-cpu" && event !== "wall") this.menus.wait.select.hidden = !state.wait;
    const flags = otherFlags(state);
    byId("idle", HTMLElement).hidden = event !== "off-cpu" || flags.includes("idle");
    byId("exact", HTMLElement).hidden = !profile?.about.estimated || flags.includes("estimate");

    byId("reset", HTMLButtonElement).disabled = !Object.entries(state).some(
      ([key, value]) => key in UNFILTERED && value
    );
    document.documentElement.dataset.theme = state.theme;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (document.querySelector("dialog[open]")) return;
    const { key, target } = event;
    if (target === this.search || target instanceof HTMLSelectElement) {
      if (target === this.search && key === "Escape") this.update({ search: "", only: "" }, false);
      if (target === this.search && key === "Enter") this.page.step(event.shiftKey ? -1 : 1);
      if (key === "Escape" || (target === this.search && key === "Enter")) this.page.focusView();
      return;
    }
    const button = document.getElementById(BUTTON_KEYS[key]);
    if (key === "/") this.search.select();
    else if (key in FOCUS_KEYS) byId(FOCUS_KEYS[key], HTMLElement).focus();
    else if (button?.offsetParent) button.click();
    else return;
    event.preventDefault();
  }
}
