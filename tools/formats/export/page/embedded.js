// Answers from the one profile that an exported or saved page carries.
import { MINUTE, NS_PER_MS } from "./clock.js";
import { commandsOf } from "./flags.js";
import { eventsOfLanes } from "./lanes.js";
import { NO_FILTERS } from "./state.js";
import { MOST_BANDS } from "./tracks.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./state.js").State} State */
/** @typedef {import("./tracks.js").Band} Band */

/**
 * @param {Profile} profile
 * @param {import("./weights.js").Weights} weights
 * @param {(cell: number) => string | null} nameOf
 * @returns {Band[]} Over all of the time, whatever the range. The largest comes first.
 */
function bandsOf({ about, cells }, { scales }, nameOf) {
  /** @type {Map<string | null, number>} */
  const sums = new Map();
  /** @type {(visit: (cell: number) => void) => void} */
  const eachCell = (visit) => cells.series.forEach((series, cell) => scales[series] && visit(cell));
  eachCell((cell) => sums.set(nameOf(cell), (sums.get(nameOf(cell)) ?? 0) + cells.value[cell]));
  sums.delete(null);
  const names = [...sums].sort((a, b) => b[1] - a[1]).map(([name]) => name);
  const bands = [...names.slice(0, MOST_BANDS - 1), null].map((name) => ({
    name,
    values: new Float64Array(about.timeline?.count ?? 0),
  }));
  const byName = new Map(bands.map((band) => [band.name, band]));
  eachCell((cell) => {
    const { values } = byName.get(nameOf(cell)) ?? bands[bands.length - 1];
    values[cells.slice[cell]] += cells.value[cell];
  });
  return bands;
}

export class Embedded {
  /**
   * @param {Profile} profile
   * @param {import("./save.js").Saved | null} saved
   */
  constructor(profile, saved) {
    this.profile = profile;
    this.saved = saved;
    this.isServed = false;
    const { start = 0, step = 0, count = 0, utcOffset = 0 } = profile.about.timeline ?? {};
    /** @type {import("./state.js").Span} */
    this.window = [start, start + step * count];
    this.clock = saved?.clock ?? { origin: step * count < 2 * MINUTE ? start : null, utcOffset };
  }

  /** @returns {Partial<State>} */
  get opening() {
    return this.saved ? { ...this.saved.state, ...NO_FILTERS, window: "" } : {};
  }

  /**
   * @param {State} state
   * @returns {import("./page.js").Answers}
   */
  answer(state) {
    const { profile, saved } = this;
    const isNarrowed = Object.entries(state).some(([key, value]) => key in NO_FILTERS && value);
    const isAsSaved =
      !isNarrowed && state.symbol === saved?.state.symbol && state.code === saved.state.code;
    return {
      profile,
      filters: state,
      isBusy: false,
      error: "",
      events: profile.about.events.map(({ name }) => name),
      hasLanes: Boolean(profile.about.timeline && eventsOfLanes(profile.about).length),
      listing: (isAsSaved && saved?.listing) || "For its source and assembly, use tally view.",
      marks: [],
      marksSummary: "",
      mark: state.mark ? saved?.mark ?? null : null,
    };
  }

  /**
   * @param {State} state
   * @returns {string}
   */
  commands(state) {
    if (!this.saved) return "";
    const narrower = Object.entries(state).filter(([key, value]) => value || !(key in NO_FILTERS));
    return commandsOf({ ...this.saved.state, ...Object.fromEntries(narrower) }, this.saved.where);
  }

  /**
   * @param {State} state
   * @param {import("./weights.js").Weights | null} weights
   * @param {Uint8Array | null} matched By node, whether the search found its stack.
   * @returns {import("./timeline.js").Chart | null}
   */
  chart(state, weights, matched) {
    const { about, cells } = this.profile;
    if (!about.timeline || !weights) return null;
    const { start, step, count } = about.timeline;
    const hasServices = about.series.some(({ service }) => service !== about.series[0].service);
    const names = about.series.map(({ service, thread }) =>
      hasServices ? service : about.threads[thread].name
    );
    const bands = bandsOf(this.profile, weights, (cell) =>
      matched && !matched[cells.node[cell]] ? null : names[cells.series[cell]]
    );
    const { event, unit } = weights;
    const track = {
      unit, start, step, bands,
      name: event,
      key: hasServices ? "service" : "comm",
      isLevel: false,
      estimated: about.estimated,
      sampled: Array(count).fill(step * NS_PER_MS),
    };
    const [{ clock, window }, { events }] = [this, this.answer(state)];
    return { tracks: [track], clock, window, held: null, isBusy: false, error: "", events };
  }
}
