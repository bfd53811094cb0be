// What can be done with one function.
import { byId, makeButton } from "./dom.js";
import { exactGlob } from "./flags.js";
import { withFlag } from "./state.js";

/** @typedef {(fn: number, at: {x: number, y: number}) => void} OpenMenu */

/** @param {string} name Shows it whole and selected. */
export function showWholeName(name) {
  const text = byId("whole-name", HTMLTextAreaElement);
  text.value = name;
  byId("name-dialog", HTMLDialogElement).showModal();
  text.select();
}

export class FrameMenu {
  /** @param {import("./state.js").Update} update */
  constructor(update) {
    this.update = update;
    this.dialog = byId("frame-menu", HTMLDialogElement);
    this.dialog.addEventListener("click", () => this.dialog.close(), { capture: true });
    this.dialog.addEventListener("keydown", (event) => {
      const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      const items = [...this.dialog.querySelectorAll("button")];
      const from = items.findIndex((item) => item === document.activeElement);
      items[(from + direction + items.length) % items.length].focus();
    });
  }

  /**
   * @param {import("./data.js").Profile} profile
   * @param {number} fn
   * @param {import("./state.js").State} state
   * @param {boolean} isServed Only a server can edit stacks.
   * @returns {[string, () => void][]}
   */
  actions({ about, ids }, fn, state, isServed) {
    const name = about.functions.name[fn];
    /** @type {(flag: string) => () => void} */
    const edit = (flag) => () => this.update(withFlag(state, `${flag}=${exactGlob(name)}`, true));
    /** @type {[string, () => void][]} */
    const edits = [
      ["Keep only stacks with it", edit("focus")],
      ["Drop stacks with it", edit("ignore")],
      ["Hide it: charge its caller", edit("hide")],
      ["Fold its callees into it", edit("fold")],
    ];
    /** @type {[string, () => void][]} */
    const ofCode = [
      [isServed ? "Calls and source" : "Calls", () => this.update({ view: "calls", symbol: name })],
      ["Highlight it everywhere", () => this.update({ search: name, only: ids[fn] })],
      ...(isServed ? edits : []),
    ];
    const isCode = about.functions.kind[fn] !== "process";
    return [...(isCode ? ofCode : []), ["Show the whole name", () => showWholeName(name)]];
  }

  /**
   * @param {string} title
   * @param {[string, () => void][]} actions
   * @param {{x: number, y: number}} at
   */
  open(title, actions, { x, y }) {
    const { dialog } = this;
    byId("frame-title", HTMLElement).textContent = title;
    const items = actions.map(([label, action]) => makeButton("", action, label));
    byId("frame-actions", HTMLElement).replaceChildren(...items);
    dialog.showModal();
    dialog.style.left = `${Math.max(Math.min(x, innerWidth - dialog.offsetWidth - 8), 0)}px`;
    dialog.style.top = `${Math.max(Math.min(y, innerHeight - dialog.offsetHeight - 8), 0)}px`;
  }
}
