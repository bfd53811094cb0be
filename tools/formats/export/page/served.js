// Answers from tally view's server, which is asked again whenever the selection changes.
import { MINUTE, SECOND } from "./clock.js";
import { readProfileOfPage } from "./data.js";
import { remembered } from "./dom.js";
import { commandsOf, flagOf, rangeFlags, selectionFlags } from "./flags.js";
import { findMarks } from "./marks.js";
import { download } from "./save.js";
import { ask, Latest, urlOf } from "./server.js";
import { DEFAULT_STATE, otherFlags, spanOf, spanText, withFlag } from "./state.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./state.js").Span} Span */
/** @typedef {import("./marks.js").Mark} Mark */
/** @typedef {import("./server.js").Held & import("./flags.js").Place} Start */
/** @typedef {Latest<{track: import("./tracks.js").Track | null}>} LatestTrack */

/** Besides the first event, these get a track wherever they were kept. */
const TRACK_EVENTS = ["off-cpu", "live-bytes", "growth-bytes"];
const OTHER_EVENTS = { "off-cpu": ["wall"], "live-bytes": ["alloc-bytes", "peak-bytes"] };
/** @type {import("./flags.js").Flag[][]} */
const VITAL_FLAGS = [[["show", "rss"], ["by", "service"]], [["show", "pressure"]]];
const MENU_FLAGS = ["event", "service", "process", "pid", "comm", "tid", "wait"];
/** These move time between functions, and leave the totals of a track as they are. */
const STACK_EDITS = /^(hide|fold|self|native|no-inline|exact)\b/;
const LONGEST_EXACT_COMPARISON = 10 * MINUTE;
const [SHORTEST_PAUSE, LONGEST_PAUSE, MARKS_PAUSE] = [3 * SECOND, MINUTE, 30 * SECOND];

export class Served {
  /**
   * @param {Start} held
   * @param {() => void} onChange
   */
  constructor(held, onChange) {
    this.held = held;
    this.onChange = onChange;
    this.isServed = true;
    this.state = DEFAULT_STATE;
    /** Where the views and the marks end while the present is followed. They lag the tracks. */
    this.ends = { views: held.end, marks: held.end };
    this.events = new Set(held.events);
    /** @type {Map<string, Mark>} */
    this.knownMarks = new Map();

    /** @type {() => Latest<any>} */
    const latestJson = () => new Latest(JSON.parse, onChange);
    this.profile = new Latest(readProfileOfPage, onChange);
    /** @type {Latest<import("./listing.js").Listing>} */
    this.listing = latestJson();
    /** @type {Latest<{findings: import("./marks.js").Finding[]}>} */
    this.findings = latestJson();
    /** @type {Latest<{rows: import("./marks.js").LogEntry[]}>} */
    this.log = latestJson();
    /** @type {LatestTrack[]} The first event's, those of TRACK_EVENTS, and any other's. */
    this.tracks = ["", ...TRACK_EVENTS, ""].map(latestJson);
    /** @type {LatestTrack[]} */
    this.vitals = VITAL_FLAGS.map(latestJson);
    this.marksOf = remembered(this.readMarks.bind(this));
    if (held.isLive && this.hasTimeline) setTimeout(() => this.follow(), SHORTEST_PAUSE);
  }

  /** @returns {boolean} Two sessions share no times, and folded stacks have none. */
  get hasTimeline() {
    return this.held.kind !== "pair" && this.held.end > 0;
  }

  /** @returns {import("./clock.js").Clock} */
  get clock() {
    const { kind, start, utcOffset } = this.held;
    return { origin: kind === "recording" ? Math.floor(start) : null, utcOffset };
  }

  /** @returns {Partial<State>} What the command line chose. */
  get opening() {
    const { since, until, start, flags } = this.held;
    const lines = flags.flatMap((word) => (/^--(since|until)=/.test(word) ? [] : word.slice(2)));
    const names = lines.map((line) => flagOf(line)[0]);
    /** @type {(line: string, index: number) => boolean} */
    const fitsMenu = (line, index) =>
      MENU_FLAGS.includes(names[index]) &&
      names.indexOf(names[index]) === names.lastIndexOf(names[index]) &&
      (names[index] === "event" || !line.includes(","));
    const waits = names.some((name) => name === "wait" || name === "idle");
    return {
      event: waits ? "off-cpu" : "",
      ...Object.fromEntries(lines.filter(fitsMenu).map(flagOf)),
      flags: lines.filter((line, index) => !fitsMenu(line, index)).join("\n"),
      window: until ? spanText([since ?? start, until]) : since ? `${Math.floor(since)}-` : "",
    };
  }

  /**
   * @param {State} state
   * @param {number} [now]
   * @returns {Span}
   */
  windowOf({ window }, now = this.held.end) {
    const { start, resolution } = this.held;
    const [, first, length] = /^(?:(\d{1,13})-|-(\d{1,13}))$/.exec(window) ?? [];
    const since = first ? Number(first) : length ? now - Number(length) : start;
    const step = Math.max(resolution, 1);
    const end = Math.ceil(now / step) * step;
    const from = Math.floor(Math.max(since, start) / step) * step;
    return spanOf(window) ?? [Math.min(from, end - step), end];
  }

  /**
   * @param {State} state
   * @param {number} [now]
   * @returns {string} The span to ask for; empty for all of a session that no longer grows.
   */
  windowToAsk(state, now) {
    const isFollowed = this.held.isLive && this.hasTimeline;
    return state.window || isFollowed ? spanText(this.windowOf(state, now)) : "";
  }

  /**
   * @param {State} state
   * @returns {State} The state to ask the server for, with its defaults filled in.
   */
  question(state) {
    const { events } = this.held;
    const event = state.event || (events.length > 1 ? events[0] : "");
    const range = state.range || this.windowToAsk(state, this.ends.views);
    const asked = { ...state, event, range };
    if (state.view === "lanes")
      return { ...asked, event: this.events.has("off-cpu") ? "wall" : "", before: "" };
    const spans = [asked.range, asked.before].map(spanOf);
    const isLong = spans.some((span) => span && span[1] - span[0] > LONGEST_EXACT_COMPARISON);
    const wantsExact = otherFlags(state).includes("exact");
    return state.before && isLong && !wantsExact
      ? { ...asked, ...withFlag(asked, "estimate", true) }
      : asked;
  }

  /**
   * @param {State} state
   * @param {boolean} withTimes
   * @returns {string}
   */
  profileUrl(state, withTimes) {
    const flags = selectionFlags(this.question(state), this.held.utcOffset);
    return urlOf("profile", withTimes ? [...flags, ["times", ""]] : flags);
  }

  /** @param {State} state */
  askForViews(state) {
    this.profile.want(this.profileUrl(state, state.view === "lanes"));
    const flags = selectionFlags({ ...this.question(state), before: "" }, this.held.utcOffset);
    flags.push(["symbol", state.symbol], ["assembly", state.code ? "1" : "0"]);
    this.listing.want(state.view === "calls" && state.symbol ? urlOf("listing", flags) : "");
  }

  /**
   * @param {State} state
   * @param {string} event
   * @param {import("./flags.js").Flag[]} more
   * @returns {string}
   */
  trackUrl(state, event, more) {
    const isWaits = event === "off-cpu";
    const flags = otherFlags(state)
      .filter((flag) => !STACK_EDITS.test(flag) && (isWaits || !/^(wait|idle)\b/.test(flag)))
      .join("\n");
    const [range, wait] = [this.windowToAsk(state), isWaits ? state.wait : ""];
    const chosen = { ...state, event, wait, flags, range, before: "" };
    return urlOf("track", [...selectionFlags(chosen, this.held.utcOffset), ...more]);
  }

  /** @param {State} state */
  askForTracks(state) {
    const { kind, events } = this.held;
    const wanted = [events[0], ...TRACK_EVENTS, state.event === "wall" ? "" : state.event];
    wanted.forEach((event, index) => {
      const by = kind !== "recording" ? "service" : event === "off-cpu" ? "wait" : "comm";
      const isWanted = event && wanted.indexOf(event) === index;
      this.tracks[index].want(isWanted ? this.trackUrl(state, event, [["by", by]]) : "");
    });
    // Vital signs take the steps that the server chose for the first track.
    const [{ pending, value }] = this.tracks;
    if (kind !== "host" || pending) return;
    VITAL_FLAGS.forEach((flags, index) => {
      const url = this.trackUrl(state, "", [...flags, ["interval", `${value?.track?.step}ms`]]);
      this.vitals[index].want(value?.track ? url : "");
    });
  }

  /** @param {State} state */
  askForMarks(state) {
    const flags = [
      ...rangeFlags(this.windowToAsk(state, this.ends.marks), this.held.utcOffset),
      ...otherFlags(state).map(flagOf).filter(([name]) => name === "host" || name === "label"),
    ];
    this.findings.want(urlOf("explain", flags));
    if (this.held.kind === "host") this.log.want(urlOf("log", flags));
  }

  /**
   * @param {Served["findings"]["value"]} explained
   * @param {Served["log"]["value"]} log
   * @returns {Mark[]}
   */
  readMarks(explained, log) {
    const marks = findMarks(explained?.findings ?? [], log?.rows ?? [], this.clock);
    for (const mark of marks) this.knownMarks.set(mark.id, mark);
    return marks;
  }

  /** @returns {string} */
  get marksSummary() {
    const { findings, log } = this;
    if (!findings.url) return "";
    /** @type {(count: number | undefined, one: string, many: string) => string} */
    const counted = (count, one, many) => (count ? `${count} ${count > 1 ? many : one}` : "");
    const found = findings.value
      ? counted(findings.value.findings.length, "finding", "findings") || "Nothing unusual"
      : findings.error || "Looking for anything unusual…";
    const logged = log.error || counted(log.value?.rows.length, "log entry", "log entries");
    return [found, logged].filter(Boolean).join(", ");
  }

  /**
   * @param {State} state
   * @returns {import("./page.js").Answers}
   */
  answer(state) {
    const { kind, end } = this.held;
    if (state.window !== this.state.window) this.ends = { views: end, marks: end };
    this.state = state;
    for (const { value } of this.tracks) if (value?.track) this.events.add(value.track.name);
    for (const [event, others] of Object.entries(OTHER_EVENTS))
      if (this.events.has(event)) others.forEach((other) => this.events.add(other));
    if (state.event) this.events.add(state.event);

    this.askForViews(state);
    if (this.hasTimeline) this.askForTracks(state);
    // Marks take longest, and must not hold up the first picture.
    if ((kind === "host" || kind === "fleet") && !this.profile.pending) this.askForMarks(state);
    const marks = this.marksOf(this.findings.value, this.log.value);
    return {
      profile: this.profile.value,
      filters: { ...DEFAULT_STATE, event: state.event },
      isBusy: Boolean(this.profile.pending || this.listing.pending),
      error: this.profile.error,
      events: [...this.events],
      hasLanes: this.hasTimeline && kind !== "fleet",
      listing: this.listing.value ?? this.listing.error,
      marks,
      marksSummary: this.marksSummary,
      mark: this.knownMarks.get(state.mark) ?? null,
    };
  }

  /**
   * @param {State} state
   * @returns {string}
   */
  commands(state) {
    return commandsOf(this.question(state), this.held);
  }

  /**
   * @param {State} state
   * @returns {import("./timeline.js").Chart | null}
   */
  chart(state) {
    if (!this.hasTimeline) return null;
    const latest = [...this.tracks, ...this.vitals];
    // The first track is the tallest and takes the first colours, so the others wait for it.
    const isEarly = latest[0].pending && !latest[0].value;
    const tracks = isEarly ? [] : latest.flatMap(({ value }) => value?.track ?? []);
    const hasRss = tracks.some(({ name }) => name === "rss");
    return {
      tracks: tracks.filter(({ name }) => !hasRss || name !== "growth-bytes"),
      clock: this.clock,
      window: this.windowOf(state),
      held: this.windowOf(DEFAULT_STATE),
      isBusy: latest.some(({ pending }) => pending),
      error: latest.map(({ error }) => error).find(Boolean) ?? "",
      events: [...this.events],
    };
  }

  /** Moves the tracks on. A graph that is being read closely stays as it is. */
  async follow() {
    const { state, ends } = this;
    const [start, end] = this.windowOf(state);
    const isWaiting = [this.profile, ...this.tracks].some(({ pending }) => pending);
    if (!spanOf(state.window) && !document.hidden && !isWaiting) {
      const text = await ask(urlOf("start", [])).catch(() => "");
      if (text) this.held = JSON.parse(text);
      const isRead = state.view !== "flame" || state.zoom || document.querySelector("main:hover");
      if (!isRead) ends.views = this.held.end;
      if (this.held.end - ends.marks >= MARKS_PAUSE) ends.marks = this.held.end;
      this.onChange();
    }
    const pause = Math.min(Math.max((end - start) / 200, SHORTEST_PAUSE), LONGEST_PAUSE);
    setTimeout(() => this.follow(), pause);
  }

  /** @param {State} state */
  async save(state) {
    const { place, sessions, sources, utcOffset } = this.held;
    const saved = {
      state: this.question(state),
      where: { place, sessions, sources, utcOffset },
      clock: this.clock,
      listing: this.listing.value,
      mark: this.knownMarks.get(state.mark) ?? null,
    };
    download(await ask(this.profileUrl(state, true)), saved);
  }
}
