// Ties the parts together: each change of state redraws the page from that state alone.
import { callTree, invertedTree } from "./boxes.js";
import { showBox, showHeading, showMatched, showPlaces, showTotal } from "./captions.js";
import { Controls, focusView } from "./controls.js";
import { readProfile } from "./data.js";
import { byId } from "./dom.js";
import { Graph } from "./graph.js";
import { findFunctions, findPlaces, findStacks, weighStacks, zoomTo } from "./search.js";
import { rangeOf, readState, writeState, zoomOf } from "./state.js";
import { Strip } from "./strip.js";
import { FunctionTable } from "./table.js";
import { eventOf, weigh, weighSlices } from "./weights.js";

/** @typedef {import("./boxes.js").Box} Box */
/**
 * @typedef {object} Match
 * @property {boolean[]} found By function.
 * @property {number[]} places Nodes.
 * @property {ReturnType<weighStacks>} sum
 * @property {Float64Array} slices
 */

/**
 * @template T
 * @param {() => T} compute
 * @returns {(...inputs: unknown[]) => T} Which computes anew only when its inputs have changed.
 */
function remembered(compute) {
  /** @type {{inputs: unknown[], result: T} | undefined} */
  let last;
  return (...inputs) => {
    if (!last || last.inputs.some((input, i) => input !== inputs[i]))
      last = { inputs, result: compute() };
    return last.result;
  };
}

class Page {
  /** @param {import("./data.js").Profile} profile */
  constructor(profile) {
    const { functions, timeline } = profile.about;
    this.profile = profile;
    this.state = readState();
    this.weightsFor = remembered(() => weigh(profile, this.state));
    this.slicesFor = remembered(() => weighSlices(profile, this.weights, null));
    this.matchFor = remembered(() => this.findMatch());
    this.treeFor = remembered(() =>
      this.inverted ? invertedTree(profile, this.weights) : callTree(profile, this.weights)
    );

    this.controls = new Controls(
      profile,
      (changes, isStep) => this.update(changes, isStep),
      (direction) => this.step(direction)
    );
    this.strip =
      timeline && new Strip(timeline, (range) => this.update({ range: range?.join("-") ?? "" }));
    this.graph = new Graph(
      (box) => {
        const zoom = box.lineage.slice(1).map(({ fn }) => fn).join(".");
        this.update(this.inverted ? { invertedZoom: zoom } : { zoom });
      },
      (box) => showBox(profile.about, this.weights, box ?? this.zoomed)
    );
    this.table = new FunctionTable(
      profile,
      (sort) => this.update({ sort }, false),
      (fn) => {
        this.state = { ...this.state, zoom: "", search: functions.name[fn], only: `${fn}` };
        this.step(1);
      }
    );
  }

  get inverted() {
    return this.state.view === "inverted";
  }

  /** @returns {import("./weights.js").Weights} */
  get weights() {
    return this.weightsFor(...this.filters, this.state.range);
  }

  /** @returns {string[]} What chooses the series. */
  get filters() {
    const { event, process, pid, thread, wait } = this.state;
    return [event, process, pid, thread, wait];
  }

  /** @returns {Match | null} */
  get match() {
    return this.matchFor(this.state.search, this.state.only, this.weights);
  }

  /** @returns {number} Which of the match's places the flame graph is zoomed to, or -1. */
  get place() {
    const { profile, state } = this;
    if (!state.zoom || !this.match) return -1;
    const last = Number(state.zoom.split(".").pop());
    return this.match.places.findIndex(
      (node) => profile.nodes.fn[node] === last && zoomTo(profile, node) === state.zoom
    );
  }

  /** @param {number} direction 1 for the next place of the match, -1 for the one before. */
  step(direction) {
    const places = this.match?.places ?? [];
    if (!places.length) return;
    const from = direction < 0 ? Math.max(this.place, 0) : this.place;
    const node = places[(from + direction + places.length) % places.length];
    this.update({ view: "flame", zoom: zoomTo(this.profile, node) });
  }

  /** @returns {Box} */
  get zoomed() {
    return this.treeFor(this.weights, this.inverted).follow(zoomOf(this.state));
  }

  /** @returns {Match | null} */
  findMatch() {
    const { profile, weights } = this;
    const found = findFunctions(profile.about.functions.name, this.state);
    if (!found) return null;
    const stacks = findStacks(profile, found);
    const slices = weighSlices(profile, weights, stacks);
    const places = findPlaces(profile, weights, found);
    return { found, places, sum: weighStacks(weights, stacks), slices };
  }

  /** @type {import("./controls.js").Update} */
  update(changes, isStep = true) {
    this.state = { ...this.state, ...changes };
    this.draw();
    if (changes.view) focusView();
    writeState(this.state, isStep);
  }

  draw() {
    const { profile, state, weights, match } = this;
    const found = match && match.found;
    const isTable = state.view === "functions";
    this.controls.show(state, eventOf(profile, state));
    const isWhole = !this.filters.some(Boolean);
    showTotal(weights, isWhole ? profile.about.verdict : undefined);
    showPlaces(match?.places.length ?? 0, this.place);
    showMatched(match && match.sum, weights);
    const slices = this.slicesFor(...this.filters);
    this.strip?.show(slices, match?.slices ?? slices, weights.unit, rangeOf(state));
    byId("table", HTMLElement).hidden = !isTable;
    byId("graph", HTMLElement).hidden = byId("details", HTMLElement).hidden = isTable;
    const { functions } = profile.about;
    if (isTable) this.table.show(weights, found, state.sort);
    else this.graph.show({ functions, zoomed: this.zoomed, found, compares: weights.compares });
  }
}

async function start() {
  const [about, columns] = ["about", "columns"].map((id) => byId(id, HTMLScriptElement).text);
  const page = new Page(await readProfile(about, columns));
  showHeading(page.profile.about);
  page.draw();
  focusView();
  addEventListener("resize", () => page.draw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => page.draw());
  addEventListener("popstate", () => {
    page.state = readState();
    page.draw();
  });
  performance.mark("drawn");
}

start().catch((error) => {
  byId("title", HTMLElement).textContent =
    `This page is damaged, or the browser is too old for it: ${error}`;
});
