// Ties the parts together: each change of state redraws the page from that state alone.
import { callTree, invertedTree } from "./boxes.js";
import { showBox, showHeading, showMatched, showTotal } from "./captions.js";
import { Controls } from "./controls.js";
import { readProfile } from "./data.js";
import { byId } from "./dom.js";
import { Graph } from "./graph.js";
import { exactSearch, findFunctions, findStacks, weighStacks } from "./search.js";
import { rangeOf, readState, writeState, zoomOf } from "./state.js";
import { Strip } from "./strip.js";
import { FunctionTable } from "./table.js";
import { eventOf, weigh, weighSlices } from "./weights.js";

/** @typedef {import("./boxes.js").Box} Box */
/** @typedef {{found: boolean[], sum: ReturnType<weighStacks>, slices: Float64Array}} Match */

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
    this.matchFor = remembered(() => this.match());
    this.treeFor = remembered(() =>
      this.inverted ? invertedTree(profile, this.weights) : callTree(profile, this.weights)
    );

    this.controls = new Controls(profile, (changes, isStep) => this.update(changes, isStep));
    this.strip =
      timeline && new Strip(timeline, (range) => this.update({ range: range?.join("-") ?? "" }));
    this.graph = new Graph(
      (box) => this.update({ zoom: box.lineage.slice(1).map(({ fn }) => fn).join(".") }),
      (box) => showBox(profile.about, this.weights, box ?? this.zoomed)
    );
    this.table = new FunctionTable(
      profile,
      (sort) => this.update({ sort }, false),
      (fn) => this.update({ view: "flame", zoom: "", search: exactSearch(functions.name[fn]) })
    );
  }

  get inverted() {
    return this.state.view === "inverted";
  }

  /** @returns {import("./weights.js").Weights} */
  get weights() {
    const { event, process, pid, range } = this.state;
    return this.weightsFor(event, process, pid, range);
  }

  /** @returns {Box} */
  get zoomed() {
    return this.treeFor(this.weights, this.inverted).follow(zoomOf(this.state));
  }

  /** @returns {Match | null} */
  match() {
    const { profile, weights } = this;
    const found = findFunctions(profile.about.functions.name, this.state.search);
    if (!found) return null;
    const stacks = findStacks(profile, found);
    const slices = weighSlices(profile, weights, stacks);
    return { found, sum: weighStacks(weights, stacks), slices };
  }

  /** @type {import("./controls.js").Update} */
  update(changes, isStep = true) {
    this.state = { ...this.state, ...changes };
    this.draw();
    if (changes.view) byId(changes.view === "functions" ? "table" : "graph", HTMLElement).focus();
    writeState(this.state, isStep);
  }

  draw() {
    const { profile, state, weights } = this;
    const match = this.matchFor(state.search, weights);
    const found = match && match.found;
    const isTable = state.view === "functions";
    this.controls.show(state, eventOf(profile, state));
    showTotal(weights);
    showMatched(match && match.sum, weights);
    const slices = this.slicesFor(state.event, state.process, state.pid);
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
  byId("graph", HTMLElement).focus();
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
