// Ties the parts together: the page is redrawn from its state and its source's answers alone.
import { callTree, invertedTree } from "./boxes.js";
import { hottestName, showCalls } from "./calls.js";
import { showBox, showCommands, showHeading, showMatched, showMessage } from "./captions.js";
import { showOtherFlags, showPlaces, showTotal } from "./captions.js";
import { Controls, VIEWS } from "./controls.js";
import { byId, onClick, remembered } from "./dom.js";
import { FrameMenu } from "./frame_menu.js";
import { Graph } from "./graph.js";
import { LaneChart } from "./lane_chart.js";
import { showListing } from "./listing.js";
import { Marks, showEvidence } from "./marks.js";
import { findMatch, zoomTo } from "./search.js";
import { DEFAULT_STATE, NO_FILTERS, writeState, zoomOf } from "./state.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { weigh } from "./weights.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./state.js").State} State */
/** @typedef {import("./weights.js").Weights} Weights */
/** @typedef {import("./embedded.js").Embedded | import("./served.js").Served} Source */
/**
 * What a source has for a state, so far.
 * @typedef {object} Answers
 * @property {Profile | null} profile
 * @property {State} filters The filters that the page still has to apply to the profile.
 * @property {boolean} isBusy Whether the profile or the listing is still an earlier state's.
 * @property {string} error Why there is no profile.
 * @property {string[]} events
 * @property {boolean} hasLanes
 * @property {import("./listing.js").Listing | string} listing Or why there is none.
 * @property {import("./marks.js").Mark[]} marks
 * @property {string} marksSummary
 * @property {import("./marks.js").Mark | null} mark The chosen one.
 */
/**
 * A profile as the state's filters and search leave it.
 * @typedef {object} Filtered
 * @property {Profile} profile
 * @property {Weights} weights
 * @property {import("./search.js").Match | null} match
 */

export class Page {
  /**
   * @param {Source} source
   * @param {State} state
   */
  constructor(source, state) {
    this.source = source;
    this.state = state;
    /** @type {Filtered | null} */
    this.filtered = null;
    /** The function that the footer names. */
    this.pointed = 0;
    this.weightsOf = remembered((/** @type {Profile} */ profile, /** @type {string} */ filters) =>
      weigh(profile, { ...DEFAULT_STATE, ...JSON.parse(filters) })
    );
    this.matchOf = remembered(findMatch);
    this.treeOf = { flame: remembered(callTree), inverted: remembered(invertedTree) };

    /** @type {import("./state.js").Update} */
    const update = (changes, isStep) => this.update(changes, isStep);
    /** @type {import("./frame_menu.js").OpenMenu} */
    const openMenu = (fn, at) => this.openMenu(fn, at);
    this.controls = new Controls(this, update);
    this.timeline = new Timeline(update);
    this.menu = new FrameMenu(update);
    this.lanes = new LaneChart(update, openMenu);
    this.graph = new Graph((box) => this.zoom(box), (box) => this.point(box), openMenu);
    const marks = new Marks(update);
    const table = new FunctionTable(
      (sort) => update({ sort }, false),
      (fn) => this.find(fn),
      openMenu
    );
    /** @type {(symbol: string) => void} */
    this.chooseSymbol = (symbol) => update({ view: "calls", symbol });
    this.parts = {
      heading: remembered(showHeading),
      marks: remembered(marks.show.bind(marks)),
      evidence: remembered(showEvidence),
      table: remembered(table.show.bind(table)),
      calls: remembered(showCalls),
      listing: remembered(showListing),
      commands: remembered(showCommands),
    };
    onClick("open", () => this.switchTo("calls"));
    const more = byId("menu", HTMLElement);
    more.addEventListener("click", () => openMenu(this.pointed, more.getBoundingClientRect()));
  }

  /** @returns {string} */
  get view() {
    return VIEWS.has(this.state.view) ? this.state.view : "flame";
  }

  /** @returns {boolean} */
  get showsGraph() {
    return VIEWS.get(this.view) === "graph";
  }

  /** Gives the keys back to the view. */
  focusView() {
    byId(VIEWS.get(this.view) ?? "", HTMLElement).focus({ preventScroll: true });
  }

  /** @type {import("./state.js").Update} */
  update(changes, isStep = true) {
    this.state = { ...this.state, ...changes };
    this.draw();
    if (changes.view) this.focusView();
    writeState(this.state, isStep);
  }

  /** @param {string} view "calls" opens on the function in the footer, or else the hottest. */
  switchTo(view) {
    if (view !== "calls" || !this.filtered) return this.update({ view });
    const { profile, weights } = this.filtered;
    const { name, kind } = profile.about.functions;
    const isPointed = this.showsGraph && kind[this.pointed] !== "process";
    if (isPointed) return this.chooseSymbol(name[this.pointed]);
    const earlier = name.includes(this.state.symbol) ? this.state.symbol : "";
    return this.chooseSymbol(earlier || hottestName(profile, weights));
  }

  /**
   * @param {Filtered} filtered
   * @returns {import("./boxes.js").Box}
   */
  zoomed({ profile, weights }) {
    const treeOf = this.view === "inverted" ? this.treeOf.inverted : this.treeOf.flame;
    return treeOf(profile, weights).follow(zoomOf(this.state), profile.ids);
  }

  /** @param {import("./boxes.js").Box} box */
  zoom(box) {
    const zoom = box.lineage.slice(1).map(({ fn }) => this.filtered?.profile.ids[fn]).join(".");
    this.update(this.view === "inverted" ? { invertedZoom: zoom } : { zoom });
  }

  /** @param {import("./boxes.js").Box | null} box */
  point(box) {
    if (!this.filtered || !this.showsGraph) return;
    const { profile: { about }, weights } = this.filtered;
    const shown = box ?? this.zoomed(this.filtered);
    this.pointed = shown.fn;
    showBox(about, weights, shown);
    byId("actions", HTMLElement).hidden = about.functions.kind[shown.fn] === "process";
  }

  /** @type {import("./frame_menu.js").OpenMenu} */
  openMenu(fn, at) {
    if (!this.filtered) return;
    const { profile } = this.filtered;
    const actions = this.menu.actions(profile, fn, this.state, this.source.isServed);
    this.menu.open(profile.about.functions.name[fn], actions, at);
  }

  /** @param {number} fn Shows its largest place in the flame graph. */
  find(fn) {
    if (!this.filtered) return;
    const { about, ids } = this.filtered.profile;
    this.state = { ...this.state, zoom: "", search: about.functions.name[fn], only: ids[fn] };
    this.draw();
    this.step(1);
  }

  /** @returns {number} Which of the match's places the flame graph is zoomed to, or -1. */
  get place() {
    const { zoom } = this.state;
    if (!zoom || !this.filtered?.match) return -1;
    const { profile, match } = this.filtered;
    const last = zoom.split(".").pop();
    return match.places.findIndex(
      (node) => profile.ids[profile.nodes.fn[node]] === last && zoomTo(profile, node) === zoom
    );
  }

  /** @param {number} direction 1 for the next place of the match, -1 for the one before. */
  step(direction) {
    const places = this.filtered?.match?.places;
    if (!this.filtered || !places?.length) return;
    const from = direction < 0 ? Math.max(this.place, 0) : this.place;
    const node = places[(from + direction + places.length) % places.length];
    this.update({ view: "flame", zoom: zoomTo(this.filtered.profile, node) });
  }

  /**
   * @param {Answers} answers
   * @returns {Filtered | null}
   */
  look({ profile, filters }) {
    if (!profile) return null;
    const chosen = Object.entries(filters).filter(([key]) => key in NO_FILTERS || key === "event");
    const weights = this.weightsOf(profile, JSON.stringify(Object.fromEntries(chosen)));
    const match = this.matchOf(profile, weights, this.state.search, this.state.only);
    return { profile, weights, match };
  }

  /**
   * @param {Filtered} filtered
   * @param {Answers} answers
   * @returns {string} Why it has nothing to show, if so.
   */
  drawView(filtered, { listing, isBusy }) {
    const { profile, weights, match } = filtered;
    const { state, view, parts } = this;
    const found = match && match.found;
    const isEmpty = !weights.total.value[0] && !weights.total.before[0];
    if (view === "lanes") {
      if (this.lanes.show(profile, weights, this.source.clock, state.lane, found)) return "";
      if (!isEmpty) return isBusy ? "" : "Lanes need samples from more than one step of time.";
    } else if (view === "calls") {
      parts.calls(profile, weights, state.symbol, this.chooseSymbol);
      parts.listing(listing);
      return "";
    } else if (view === "functions") {
      parts.table(profile, weights, found, state.sort);
    } else {
      const { functions } = profile.about;
      const zoomed = this.zoomed(filtered);
      this.graph.show({ functions, zoomed, found, compares: weights.compares });
    }
    return isEmpty ? "No samples are left. Reset clears the filters." : "";
  }

  /**
   * @param {Filtered | null} filtered
   * @param {State} filters
   */
  drawCaptions(filtered, filters) {
    showPlaces(filtered?.match?.places.length ?? 0, this.place);
    byId("summary", HTMLElement).hidden = !filtered;
    if (!filtered) return;
    const { profile: { about }, weights, match } = filtered;
    const isWhole = !Object.entries(filters).some(([key, value]) => key in NO_FILTERS && value);
    this.parts.heading(about);
    showTotal(weights, isWhole ? about.verdict : undefined);
    showMatched(match && match.sum, weights);
  }

  /** What is above and below the view is drawn first, since it decides the view's height. */
  draw() {
    const { source, state, view, parts } = this;
    const answers = source.answer(state);
    const filtered = (this.filtered = this.look(answers));
    this.controls.show(state, answers);
    this.drawCaptions(filtered, answers.filters);
    const matched = filtered?.match?.stacks ?? null;
    const chart = source.chart(state, filtered && filtered.weights, matched);
    this.timeline.show(chart, state);
    if (chart) parts.marks(answers.marks, answers.marksSummary, ...chart.window);
    parts.evidence(answers.mark);
    showOtherFlags(state, (changes) => this.update(changes));
    parts.commands(source.commands(state));

    const shown = { graph: this.showsGraph, table: view === "functions", calls: view === "calls" };
    for (const [id, isShown] of Object.entries({ ...shown, lanes: view === "lanes" }))
      byId(id, HTMLElement).hidden = !isShown || !filtered;
    byId("details", HTMLElement).hidden = !filtered || shown.table || shown.calls;
    byId("details", HTMLElement).dataset.view = view;
    showMessage(filtered ? this.drawView(filtered, answers) : answers.error);
    byId("view", HTMLElement).setAttribute("aria-busy", `${answers.isBusy}`);
    if (document.activeElement === document.body) this.focusView();
  }
}
