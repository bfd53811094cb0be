// The tracks above the graph, on which dragging selects a range of time.
import { AXIS_HEIGHT, paintAxis, spanLabel } from "./clock.js";
import { byId, freshContext, make, makeButton, makeSwatch, onClick } from "./dom.js";
import { showChildren, themeColour } from "./dom.js";
import { watchDrags } from "./drag.js";
import { spanOf, spanText } from "./state.js";
import { heightAt, heightText, paintTrack, Palette, peakOf } from "./tracks.js";
import { trackEvent, trackTitle } from "./tracks.js";

/** @typedef {import("./state.js").Span} Span */
/** @typedef {import("./state.js").State} State */
/** @typedef {import("./tracks.js").Track} Track */
/**
 * @typedef {object} Chart
 * @property {Track[]} tracks
 * @property {import("./clock.js").Clock} clock
 * @property {Span} window What is drawn.
 * @property {Span | null} held All that there is to zoom out to; null if it cannot be zoomed.
 * @property {boolean} isBusy Whether some tracks are still to come.
 * @property {string} error Why some tracks will not come.
 * @property {string[]} events The events that the views below can show.
 */

const [FIRST_TRACK_HEIGHT, TRACK_HEIGHT, TRACK_GAP] = [64, 34, 3];
const STRIDES = 20;
const ZOOM_FACTOR = 4;
const LEAST_STEPS = 10;

export class Timeline {
  /** @param {import("./state.js").Update} update */
  constructor(update) {
    this.update = update;
    this.canvas = byId("strip", HTMLCanvasElement);
    this.tip = byId("tip", HTMLElement);
    this.palette = new Palette();
    /** @type {{chart: Chart, state: State} | null} */
    this.shown = null;
    /** @type {Partial<State>} What the drag so far would change. */
    this.dragged = {};

    watchDrags(this.canvas, (ends, press, isDone) => this.drag(ends, press, isDone));
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => this.point(event));
    this.canvas.addEventListener("pointerleave", () => (this.tip.hidden = true));
    onClick("zoom-in", () => this.zoomIn());
    onClick("zoom-out", () => this.zoomBy(ZOOM_FACTOR));
    onClick("compare", () => this.compare());
  }

  /** @returns {{chart: Chart, state: State}} Only handlers of a shown timeline may use it. */
  get now() {
    const { chart, state } = /** @type {{chart: Chart, state: State}} */ (this.shown);
    return { chart, state: { ...state, ...this.dragged } };
  }

  /** @returns {{track: Track, top: number, height: number}[]} */
  get rows() {
    let next = 0;
    return this.now.chart.tracks.map((track, index) => {
      const row = { track, top: next, height: index ? TRACK_HEIGHT : FIRST_TRACK_HEIGHT };
      next += row.height + TRACK_GAP;
      return row;
    });
  }

  /** @returns {number} */
  get step() {
    return this.now.chart.tracks[0]?.step ?? 1;
  }

  /**
   * @param {Chart | null} chart
   * @param {State} state
   */
  show(chart, state) {
    byId("time", HTMLElement).hidden = !chart;
    this.shown = chart && { chart, state };
    if (!chart) return;
    byId("time", HTMLElement).setAttribute("aria-busy", `${chart.isBusy}`);
    const rows = this.rows;
    const floor = rows.reduce((sum, { height }) => sum + height + TRACK_GAP, 0);
    this.canvas.style.height = `${(floor || FIRST_TRACK_HEIGHT) + AXIS_HEIGHT}px`;
    showChildren("tracks", rows.map((row) => this.label(row)));
    this.showLegend();
    const [start, end] = chart.held ?? chart.window;
    const isAll = chart.window[0] <= start && chart.window[1] >= end;
    byId("zoom-out", HTMLButtonElement).disabled = isAll;
    byId("compare", HTMLButtonElement).disabled = !state.range && !state.before;
    byId("compare", HTMLElement).setAttribute("aria-pressed", `${Boolean(state.before)}`);
    this.paint();
  }

  /**
   * @param {Track} track
   * @returns {Partial<State>} What makes the views below show its event, if they can.
   */
  eventOf(track) {
    const event = trackEvent(track);
    const { chart, state } = this.now;
    const isShown = event === (state.event || chart.events[0]) || state.event === "wall";
    return isShown || !chart.events.includes(event) ? {} : { event, wait: "", mark: "" };
  }

  /**
   * @param {{track: Track, height: number}} row
   * @returns {HTMLElement}
   */
  label({ track, height }) {
    const { chart, state } = this.now;
    const peak = `${track.estimated ? "≈ " : ""}${heightText(track, peakOf(track))}`;
    const parts = [make("b", "", trackTitle(track)), make("span", "peak", peak)];
    const label = makeButton("track", () => this.update(this.eventOf(track)), ...parts);
    label.title = `${track.name}, up to ${peak}`;
    label.style.height = `${height}px`;
    const event = state.event || chart.events[0];
    const shown = chart.tracks.find((other) => trackEvent(other) === event);
    label.setAttribute("aria-pressed", `${track === shown}`);
    return label;
  }

  showLegend() {
    const { chart, state } = this.now;
    /** @type {Map<string, keyof State>} */
    const keys = new Map();
    for (const { bands, key } of chart.tracks)
      for (const { name } of bands)
        if (name && key) keys.set(name, /** @type {keyof State} */ (key));
    const entries = [...keys].map(([name, key]) => {
      const choose = () => this.update({ [key]: state[key] === name ? "" : name });
      const entry = makeButton("link", choose, makeSwatch(this.palette.colour(name)), name);
      entry.title = state[key] === name ? "Show all again" : `Show only ${name}`;
      return entry;
    });
    showChildren("legend", chart.error ? [make("span", "", chart.error)] : entries);
  }

  /**
   * @param {number} x
   * @returns {number}
   */
  timeAt(x) {
    const [start, end] = this.now.chart.window;
    return start + Math.min(Math.max(x / this.canvas.clientWidth, 0), 1) * (end - start);
  }

  /**
   * @param {number} start
   * @param {number} end
   * @returns {string} The whole steps that it touches.
   */
  snap(start, end) {
    const step = this.step;
    const first = Math.floor(start / step);
    return spanText([first * step, Math.max(Math.ceil(end / step), first + 1) * step]);
  }

  /** @type {import("./drag.js").OnDrag} */
  drag(ends, press, isDone) {
    const { chart, state } = this.now;
    const span = ends && this.snap(this.timeAt(ends[0]), this.timeAt(ends[1]));
    const isBaseline = press.shiftKey && chart.held && state.range;
    const y = press.clientY - this.canvas.getBoundingClientRect().top;
    const row = this.rows.find(({ top, height }) => top <= y && y < top + height);
    const changes = isBaseline ? { before: span ?? "" }
      : span ? { range: span, mark: "" } : { range: "", before: "", mark: "" };
    this.dragged = span && !isDone ? changes : {};
    if (!isDone) this.paint();
    else this.update({ ...changes, ...(span && row && !isBaseline && this.eventOf(row.track)) });
  }

  /** @param {PointerEvent} event */
  point({ offsetX, offsetY, buttons }) {
    const track = this.rows.find(({ top, height }) => offsetY < top + height + TRACK_GAP)?.track;
    const step = track ? Math.floor((this.timeAt(offsetX) - track.start) / track.step) : 0;
    this.tip.hidden = !track || buttons > 0;
    if (!track) return;
    const start = track.start + step * track.step;
    /** @type {(bands: import("./tracks.js").Band[]) => string} */
    const figure = (bands) => heightText(track, heightAt(track, bands, step));
    const total = track.sampled[step] > 0 ? figure(track.bands) : "nothing was sampling";
    const lines = track.bands
      .filter(({ values }) => values[step] > 0)
      .sort((a, b) => b.values[step] - a.values[step])
      .map((band) => {
        const swatch = makeSwatch(this.palette.colour(band.name));
        return make("p", "", make("span", "", swatch, band.name ?? "others"), figure([band]));
      });
    this.tip.replaceChildren(
      make("small", "", spanLabel(this.now.chart.clock, [start, start + track.step])),
      make("p", "", make("b", "", trackTitle(track)), total),
      ...lines
    );
    const fits = offsetX + 16 + this.tip.offsetWidth < this.canvas.clientWidth;
    this.tip.style.left = `${fits ? offsetX + 16 : offsetX - 16 - this.tip.offsetWidth}px`;
  }

  zoomIn() {
    const range = spanOf(this.now.state.range);
    if (range) this.update({ window: spanText(range), range: "" });
    else this.zoomBy(1 / ZOOM_FACTOR);
  }

  /** @param {number} factor For the length of the window, about its middle. */
  zoomBy(factor) {
    const { window: [start, end], held } = this.now.chart;
    if (!held) return;
    const length = Math.max((end - start) * factor, Math.min(LEAST_STEPS * this.step, end - start));
    const first = Math.max(Math.min((start + end - length) / 2, held[1] - length), held[0]);
    this.update({ window: length < held[1] - held[0] ? this.snap(first, first + length) : "" });
  }

  /** The baseline starts as the time just before the range or, where there is none, just after. */
  compare() {
    const { chart, state } = this.now;
    const range = spanOf(state.range);
    if (state.before || !range || !chart.held) return this.update({ before: "" });
    const [[start, end], length] = [chart.held, range[1] - range[0]];
    const isEarlier = range[0] - start >= Math.min(length, end - range[1]);
    const before = isEarlier
      ? spanText([Math.max(range[0] - length, start), range[0]])
      : spanText([range[1], Math.min(range[1] + length, end)]);
    return this.update(state.view === "lanes" ? { before, view: "flame" } : { before });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const direction = { ArrowLeft: -1, "[": -1, ArrowRight: 1, "]": 1 }[event.key];
    if (!direction || event.altKey) return;
    event.preventDefault();
    const { chart: { window: [start, end] }, state } = this.now;
    const stride = Math.ceil((end - start) / this.step / STRIDES) * this.step;
    const key = event.key.startsWith("Arrow") ? "range" : "before";
    const span = spanOf(state[key]);
    if (!span) {
      if (key === "range") this.update({ range: this.snap(start, start + stride) });
      return;
    }
    const shift = Math.min(Math.max(direction * stride, start - span[0]), end - span[1]);
    const moved = event.shiftKey
      ? this.snap(span[0], Math.min(span[1] + direction * stride, end))
      : this.snap(span[0] + shift, span[1] + shift);
    this.update({ [key]: moved, mark: "" });
  }

  paint() {
    const { chart: { clock, window: [start, end] }, state } = this.now;
    const context = freshContext(this.canvas);
    const width = this.canvas.clientWidth;
    const floor = this.canvas.clientHeight - AXIS_HEIGHT;
    /** @type {(time: number) => number} */
    const xOf = (time) => Math.round(((time - start) / (end - start)) * width);
    for (const row of this.rows) paintTrack(context, row.track, this.palette, xOf, row);
    paintAxis(context, clock, [start, end], { x: 0, y: floor, width });

    const [range, before] = [state.range, state.before].map(spanOf);
    const frames = [{ span: range, colour: "accent" }, { span: before, colour: "less" }].flatMap(
      ({ span, colour }) => (span ? [{ left: xOf(span[0]), right: xOf(span[1]), colour }] : [])
    );
    const veil = new Path2D(range ? `M0 0H${width}V${floor}H0Z` : "");
    for (const { left, right } of frames) veil.rect(left, 0, right - left, floor);
    context.fillStyle = themeColour("veil");
    if (range) context.fill(veil, "evenodd");
    for (const { left, right, colour } of frames) {
      context.strokeStyle = themeColour(colour);
      context.lineWidth = 2;
      context.strokeRect(left, 1, right - left, floor - 2);
    }
    byId("range", HTMLElement).textContent = range
      ? spanLabel(clock, range)
      : "Drag to select a range of time";
    byId("baseline", HTMLElement).textContent = before ? `against ${spanLabel(clock, before)}` : "";
  }
}
