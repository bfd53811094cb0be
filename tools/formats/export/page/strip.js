// The strip of time above the graph, on which dragging selects a range.
import { byId, freshContext, themeColour } from "./dom.js";
import { amount } from "./words.js";

/** @typedef {[number, number] | null} SliceRange The first and last slice. */

const AXIS_HEIGHT = 18;
const TICK_SPACING = 110;
const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];
const TICK_STEPS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 30, 90, 365].map((count) => count * DAY),
];

export class Strip {
  /**
   * @param {import("./data.js").Timeline} timeline
   * @param {(range: SliceRange) => void} onSelect
   */
  constructor(timeline, onSelect) {
    this.timeline = timeline;
    this.onSelect = onSelect;
    this.canvas = byId("strip", HTMLCanvasElement);
    this.slices = new Float64Array(0);
    this.matched = this.slices;
    this.unit = "";
    /** @type {SliceRange} */
    this.range = null;
    /** @type {number | null} Where the drag began, in pixels. */
    this.anchor = null;

    byId("time", HTMLElement).hidden = false;
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.anchor = event.offsetX;
    });
    this.canvas.addEventListener("pointermove", (event) => this.drag(event));
    this.canvas.addEventListener("pointercancel", () => (this.anchor = null));
    this.canvas.addEventListener("pointerup", (event) => {
      this.drag(event);
      this.anchor = null;
      this.onSelect(this.range);
    });
  }

  /**
   * @param {Float64Array} slices
   * @param {Float64Array} matched The part of each that the search found.
   * @param {string} unit
   * @param {SliceRange} range
   */
  show(slices, matched, unit, range) {
    this.slices = slices;
    this.matched = matched;
    this.unit = unit;
    this.range = range;
    this.paint();
  }

  /**
   * @param {number} slice
   * @returns {number}
   */
  clamp(slice) {
    return Math.min(Math.max(Math.floor(slice), 0), this.timeline.count - 1);
  }

  /** @param {PointerEvent} event */
  drag({ offsetX }) {
    if (this.anchor === null) return;
    const ends = [Math.min(this.anchor, offsetX), Math.max(this.anchor, offsetX)];
    const sliceWidth = this.canvas.clientWidth / this.timeline.count;
    const [first, last] = ends.map((x) => this.clamp(x / sliceWidth));
    this.range = ends[1] - ends[0] < 3 ? null : [first, last];
    this.paint();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const direction = ["ArrowLeft", "", "ArrowRight"].indexOf(event.key) - 1;
    if (Math.abs(direction) !== 1 || event.altKey) return;
    event.preventDefault();
    const stride = Math.ceil(this.timeline.count / 20);
    const [first, last] = this.range ?? [0, stride - 1];
    const wanted = this.range ? direction * stride : 0;
    const shift = Math.min(Math.max(wanted, -first), this.timeline.count - 1 - last);
    if (event.shiftKey) this.onSelect([first, Math.max(first, this.clamp(last + wanted))]);
    else this.onSelect([first + shift, last + shift]);
  }

  /** Short recordings count seconds from their start; long ones show the clock. */
  get origin() {
    const { start, utcOffset, step, count } = this.timeline;
    return step * count < 2 * MINUTE ? 0 : start + utcOffset;
  }

  /**
   * @param {number} time In milliseconds, on the same scale as `origin`.
   * @param {number} precision In milliseconds.
   * @returns {string}
   */
  label(time, precision) {
    if (!this.origin) return `${time / SECOND} s`;
    const text = new Date(time).toISOString().replace("T", " ");
    const from = this.timeline.step * this.timeline.count > DAY ? 5 : 11;
    const to = precision >= DAY ? 10 : precision >= MINUTE ? 16 : precision >= SECOND ? 19 : 21;
    return text.slice(from, to);
  }

  describe() {
    const { step } = this.timeline;
    const peak = Math.max(...this.slices);
    byId("peak", HTMLElement).textContent =
      this.unit === "ns"
        ? `Threads at once: up to ${(peak / step / 1e6).toFixed(1)}`
        : `Up to ${amount((peak / step) * SECOND, this.unit)} a second`;
    const edges = this.range && [this.range[0], this.range[1] + 1];
    byId("range", HTMLElement).textContent =
      edges?.map((slice) => this.label(this.origin + slice * step, step)).join(" to ") ??
      "Drag to select a range of time";
  }

  paint() {
    const context = freshContext(this.canvas);
    const { step, count } = this.timeline;
    const width = this.canvas.clientWidth / count;
    const floor = this.canvas.clientHeight - AXIS_HEIGHT;
    const peak = Math.max(...this.slices, 1);
    const [first, last] = this.range ?? [0, count - 1];
    const [inside, outside] = ["bar", "faded-bar"].map(themeColour);
    /** @type {(slice: number) => number} */
    const edge = (slice) => Math.round(slice * width);

    context.fillStyle = themeColour(this.range ? "selection" : "panel");
    context.fillRect(edge(first), 0, edge(last + 1) - edge(first), floor);
    /** @type {(value: number, slice: number) => void} */
    const bar = (value, slice) => {
      const height = Math.ceil((value / peak) * (floor - 4));
      context.fillRect(edge(slice), floor - height, edge(slice + 1) - edge(slice), height);
    };
    context.fillStyle = outside;
    this.slices.forEach(bar);
    context.fillStyle = inside;
    this.matched.forEach((value, slice) => slice >= first && slice <= last && bar(value, slice));

    const tick = TICK_STEPS.find((length) => (length / step) * width >= TICK_SPACING) ?? 3650 * DAY;
    context.fillStyle = themeColour("muted");
    const end = this.origin + count * step;
    for (let time = Math.ceil(this.origin / tick) * tick; time < end; time += tick) {
      const x = edge((time - this.origin) / step);
      const text = this.label(time, tick);
      if (x + 4 + context.measureText(text).width > this.canvas.clientWidth) break;
      context.fillRect(x, floor, 1, 6);
      context.fillText(text, x + 4, floor + 10);
    }
    this.describe();
  }
}
