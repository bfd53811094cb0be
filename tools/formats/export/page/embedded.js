// Answers from the one profile that an exported or saved page carries.
import { MINUTE, NS_PER_MS } from "./clock.js";
import { remembered } from "./dom.js";
import { commandsOf } from "./flags.js";
import { eventsOfLanes } from "./lanes.js";
import { NO_FILTERS } from "./state.js";
import { MOST_BANDS } from "./tracks.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./state.js").State} State */

/**
 * @param {Profile} profile
 * @param {Float64Array} scales By series.
 * @param {(string | null)[]} names By series.
 * @returns {string[]} The names that get a band of their own, the largest first.
 */
function largestNames({ about, cells }, scales, names) {
  const bySeries = new Float64Array(names.length);
  for (let i = 0; i < about.cells; i++) bySeries[cells.series[i]] += cells.value[i];
  /** @type {Map<string, number>} */
  const sums = new Map();
  names.forEach((name, series) => {
    if (name !== null && scales[series]) sums.set(name, (sums.get(name) ?? 0) + bySeries[series]);
  });
  return [...sums].sort((a, b) => b[1] - a[1]).slice(0, MOST_BANDS - 1).map(([name]) => name);
}

/**
 * @param {Profile} profile
 * @param {import("./data.js").Timeline} timeline
 * @param {import("./weights.js").Weights} weights
 * @param {Uint8Array | null} matched By node. Stacks that the search did not find join the others.
 * @returns {import("./tracks.js").Track} Over all of the time, whatever the range.
 */
function trackOf(profile, { start, step, count }, { scales, event, unit }, matched) {
  const { about, cells } = profile;
  const hasServices = about.series.some(({ service }) => service !== about.series[0].service);
  const names = about.series.map(({ service, thread }) =>
    hasServices ? service : about.threads[thread].name
  );
  const bands = [...largestNames(profile, scales, names), null].map((name) => ({
    name,
    values: new Float64Array(count),
  }));
  const others = bands[bands.length - 1];
  const bySeries = names.map((name) => bands.find((band) => band.name === name) ?? others);
  for (let i = 0; i < about.cells; i++) {
    const { values } = !matched || matched[cells.node[i]] ? bySeries[cells.series[i]] : others;
    values[cells.slice[i]] += cells.value[i] * scales[cells.series[i]];
  }
  return {
    unit, start, step, bands,
    name: event,
    key: hasServices ? "service" : "comm",
    isLevel: false,
    estimated: about.estimated,
    sampled: Array(count).fill(step * NS_PER_MS),
  };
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
    this.trackOf = remembered(trackOf);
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
    const { timeline } = this.profile.about;
    if (!timeline || !weights) return null;
    const track = this.trackOf(this.profile, timeline, weights, matched);
    const [{ clock, window }, { events }] = [this, this.answer(state)];
    return { tracks: [track], clock, window, held: null, isBusy: false, error: "", events };
  }
}
