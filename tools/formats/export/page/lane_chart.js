// A lane for each process and thread, with the flame chart of the chosen one below.
import { showDetails } from "./captions.js";
import { AXIS_HEIGHT, NS_PER_MS, paintAxis, spanLabel } from "./clock.js";
import { byId, freshContext, remembered, setPictureHeight, themeColour } from "./dom.js";
import { watchDrags } from "./drag.js";
import { FlameChart } from "./flame_chart.js";
import { findLanes, stateOf, STATES, weighStates } from "./lanes.js";
import { fitLabel } from "./paint.js";
import { spanText } from "./state.js";
import { amount } from "./words.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./lanes.js").Lane} Lane */

const LANE_HEIGHT = 20;
const STRIDES_ACROSS = 50;
const MOST_WAKINGS = 150;

/** Where slices of time lie, across the lanes and the flame chart alike. */
export class Ruler {
  /**
   * @param {import("./data.js").Timeline} timeline
   * @param {[number, number]} range The first and last slice.
   * @param {import("./clock.js").Clock} clock
   * @param {number} width
   */
  constructor(timeline, [first, last], clock, width) {
    this.timeline = timeline;
    this.first = first;
    this.last = last;
    this.count = last + 1 - first;
    this.clock = clock;
    this.left = Math.round(Math.min(width / 4, 200));
    this.width = width - this.left;
  }

  /** @type {(slice: number) => number} */
  xOf(slice) {
    return this.left + Math.round(((slice - this.first) / this.count) * this.width);
  }

  /** @type {(x: number) => number} */
  sliceAt(x) {
    return this.first + Math.floor(((x - this.left) / this.width) * this.count);
  }

  /** @type {(slice: number) => number} */
  clamp(slice) {
    return Math.min(Math.max(slice, this.first), this.last);
  }

  /** @type {(first: number, end: number) => import("./state.js").Span} */
  spanOf(first, end) {
    const { start, step } = this.timeline;
    return [start + first * step, start + end * step];
  }
}

/**
 * @param {Profile} profile
 * @param {number} cell
 * @returns {string[]} What its thread was doing.
 */
function describeCell({ about, nodes, cells }, cell) {
  const series = about.series[cells.series[cell]];
  const { wait, waker } = series;
  const place = about.functions.name[nodes.fn[cells.self[cell]]];
  const doing = `${STATES[stateOf(series)]}${wait ? ` (${wait})` : ""} in ${place}`;
  if (!waker) return [doing];
  const who = `${waker.name}${waker.symbol ? ` in ${waker.symbol}` : ""}`;
  return [doing, wait === "run queue" ? `behind ${who}` : `woken by ${who}`];
}

export class LaneChart {
  /**
   * @param {import("./state.js").Update} update
   * @param {import("./frame_menu.js").OpenMenu} onMenu
   */
  constructor(update, onMenu) {
    this.update = update;
    this.scroller = byId("threads", HTMLElement);
    this.canvas = byId("states", HTMLCanvasElement);
    this.chart = new FlameChart(onMenu);
    this.lanesOf = remembered(findLanes);
    /** @type {{profile: Profile, ruler: Ruler, lanes: Lane[], chosen?: Lane} | null} */
    this.shown = null;
    /** @type {number | null} The slice that the keys are at. */
    this.cursor = null;

    this.scroller.addEventListener("scroll", () => this.paint());
    this.scroller.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("mousemove", ({ offsetX, clientY }) =>
      this.point(this.laneAt(clientY), this.shown?.ruler.sliceAt(offsetX) ?? null)
    );
    this.canvas.addEventListener("dblclick", ({ clientY }) => this.zoomTo(this.laneAt(clientY)));
    watchDrags(this.canvas, (ends, press, isDone) => {
      if (isDone && !ends) this.choose(this.laneAt(press.clientY));
      this.drag(ends, isDone);
    });
    watchDrags(this.chart.canvas, (ends, _, isDone) => this.drag(ends, isDone));
  }

  /**
   * @param {Profile} profile
   * @param {import("./weights.js").Weights} weights
   * @param {import("./clock.js").Clock} clock
   * @param {string} id Of the chosen lane; by default it is the thread that ran most.
   * @param {boolean[] | null} found
   * @returns {boolean} Whether there are any lanes.
   */
  show(profile, weights, clock, id, found) {
    const { timeline, series } = profile.about;
    const lanes = timeline ? this.lanesOf(profile, weights) : [];
    byId("lanes", HTMLElement).hidden = !lanes.length;
    if (!timeline || !lanes.length) return false;
    const threads = lanes.filter(({ kind }) => kind !== "process");
    const chosen =
      threads.find((lane) => lane.id === id) ??
      threads.reduce((best, lane) => (lane.running > best.running ? lane : best));
    const step = amount(timeline.step * NS_PER_MS, "ns");
    byId("chart-title", HTMLElement).textContent = `${chosen.name} ${chosen.number}`;
    byId("chart-rule", HTMLElement).textContent = `what was on its stack for most of each ${step}`;
    byId("no-waits", HTMLElement).hidden = series.some(({ wait }) => wait);

    const height = AXIS_HEIGHT + lanes.length * LANE_HEIGHT;
    this.scroller.style.height = `${height}px`;
    setPictureHeight(this.scroller, this.canvas, height);
    const ruler = new Ruler(timeline, weights.range, clock, this.scroller.clientWidth);
    if (lanes !== this.shown?.lanes) this.cursor = null;
    this.shown = { profile, ruler, lanes, chosen };
    this.reveal(lanes.indexOf(chosen));
    this.paint();
    this.chart.show(profile, chosen, ruler, found);
    this.point(chosen, this.cursor);
    return true;
  }

  /** @param {number} index */
  reveal(index) {
    const { scrollTop, clientHeight } = this.scroller;
    const least = AXIS_HEIGHT + (index + 1) * LANE_HEIGHT - clientHeight;
    this.scroller.scrollTop = Math.min(Math.max(scrollTop, least), index * LANE_HEIGHT);
  }

  /**
   * @param {number} clientY
   * @returns {Lane | undefined}
   */
  laneAt(clientY) {
    const y = clientY - this.canvas.getBoundingClientRect().top - AXIS_HEIGHT;
    if (y < 0) return undefined;
    return this.shown?.lanes[Math.floor((y + this.scroller.scrollTop) / LANE_HEIGHT)];
  }

  /** @param {Lane | undefined} lane */
  choose(lane) {
    if (lane && lane.kind !== "process") this.update({ lane: lane.id }, false);
  }

  /** @param {Lane | undefined} lane */
  zoomTo(lane) {
    if (lane && this.shown && lane.last > lane.first)
      this.update({ range: spanText(this.shown.ruler.spanOf(lane.first, lane.last + 1)) });
  }

  /**
   * @param {[number, number] | null} ends
   * @param {boolean} isDone
   */
  drag(ends, isDone) {
    const band = byId("dragged", HTMLElement);
    band.hidden = !ends || isDone;
    if (!ends || !this.shown) return;
    const { ruler } = this.shown;
    const [first, last] = ends.map((x) => ruler.clamp(ruler.sliceAt(x)));
    band.style.left = `${ruler.xOf(first)}px`;
    band.style.width = `${ruler.xOf(last + 1) - ruler.xOf(first)}px`;
    if (isDone && last > first) this.update({ range: spanText(ruler.spanOf(first, last + 1)) });
  }

  /**
   * @param {Lane | undefined} lane
   * @param {number | null} slice
   */
  point(lane, slice) {
    if (!lane || !this.shown) return;
    const { profile, ruler } = this.shown;
    const { cells } = profile;
    const [heaviest] = lane.cells
      .filter((cell) => cells.slice[cell] === slice)
      .sort((a, b) => cells.value[b] - cells.value[a]);
    const totals = weighStates(profile, lane).map((times, state) => {
      const sum = times.reduce((a, b) => a + b);
      return sum ? `${STATES[state]} ${amount(sum, "ns")}` : "";
    });
    const isAtMoment = heaviest !== undefined && slice !== null && lane.kind !== "process";
    const parts = isAtMoment
      ? [...describeCell(profile, heaviest), spanLabel(ruler.clock, ruler.spanOf(slice, slice + 1))]
      : [...totals, spanLabel(ruler.clock, ruler.spanOf(lane.first, lane.last + 1))];
    showDetails(`${lane.name} ${lane.number}`, parts);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.key === "Enter") this.zoomTo(this.shown?.chosen);
    if (!this.shown?.chosen || !event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const { ruler, lanes, chosen } = this.shown;
    const threads = lanes.filter(({ kind }) => kind !== "process");
    const direction = event.key === "ArrowUp" || event.key === "ArrowLeft" ? -1 : 1;
    if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      this.choose(threads[threads.indexOf(chosen) + direction]);
      return;
    }
    const stride = event.shiftKey ? 1 : Math.ceil(ruler.count / STRIDES_ACROSS);
    const next = this.cursor === null ? chosen.first : this.cursor + direction * stride;
    this.cursor = ruler.clamp(next);
    this.paint();
    this.point(chosen, this.cursor);
  }

  /**
   * A process's lane shows only how much it ran, up to the most that it ever did.
   * @param {CanvasRenderingContext2D} context
   * @param {{profile: Profile, ruler: Ruler}} shown
   * @param {Lane} lane
   * @param {number} y
   */
  paintLane(context, { profile, ruler }, lane, y) {
    const [running, ...waiting] = weighStates(profile, lane);
    const states = lane.kind === "process" ? [running] : [running, ...waiting];
    const whole = ruler.timeline.step * NS_PER_MS;
    const full = lane.kind === "process" ? Math.max(whole, ...running) : whole;
    const [height, colours] = [LANE_HEIGHT - 5, STATES.map(themeColour)];
    context.fillStyle = themeColour("line");
    const start = ruler.xOf(lane.first);
    context.fillRect(start, y + 2 + height, Math.max(ruler.xOf(lane.last + 1) - start, 1), 1);
    running.forEach((_, index) => {
      const x = ruler.xOf(lane.first + index);
      const width = Math.max(ruler.xOf(lane.first + index + 1) - x, 1);
      const scale = height / Math.max(full, states.reduce((sum, times) => sum + times[index], 0));
      let top = y + 2 + height;
      states.forEach((times, state) => {
        context.fillStyle = colours[state];
        context.fillRect(x, (top -= times[index] * scale), width, times[index] * scale);
      });
    });
    context.fillStyle = themeColour("muted");
    const number = ruler.left > 150 ? lane.number : "";
    const numberLeft = ruler.left - 8 - context.measureText(number).width;
    context.fillText(number, numberLeft, y + LANE_HEIGHT / 2);
    context.fillStyle = themeColour("ink");
    const indent = lane.kind === "thread" ? 18 : 4;
    const name = fitLabel(context, lane.name, numberLeft - indent - 4);
    context.fillText(name, indent, y + LANE_HEIGHT / 2);
  }

  /**
   * A line from each thread that woke the chosen one, unless those would hide the lanes.
   * @param {CanvasRenderingContext2D} context
   * @param {{profile: Profile, ruler: Ruler, lanes: Lane[]}} shown
   * @param {Lane} chosen
   * @param {(lane: Lane) => number} middleOf
   */
  paintWakings(context, { profile: { about, cells }, ruler, lanes }, chosen, middleOf) {
    const ended = chosen.cells.filter((cell) => {
      const series = about.series[cells.series[cell]];
      return series.waker && stateOf(series) === 2 && cells.samples[cell] > 0;
    });
    context.fillStyle = themeColour("ink");
    for (const cell of ended.length <= MOST_WAKINGS ? ended : []) {
      const { waker } = about.series[cells.series[cell]];
      const from = lanes.find(({ tid, kind }) => kind !== "process" && tid === waker?.tid);
      const x = Math.round((ruler.xOf(cells.slice[cell]) + ruler.xOf(cells.slice[cell] + 1)) / 2);
      context.fillRect(x - 2, middleOf(chosen) - 2, 5, 5);
      context.fillRect(x, middleOf(chosen), 1, middleOf(from ?? chosen) - middleOf(chosen));
    }
  }

  paint() {
    if (!this.shown?.chosen) return;
    const { ruler, lanes, chosen } = this.shown;
    const context = freshContext(this.canvas);
    const { clientWidth, clientHeight } = this.canvas;
    const { scrollTop } = this.scroller;
    /** @type {(lane: Lane) => number} */
    const topOf = (lane) => AXIS_HEIGHT + lanes.indexOf(lane) * LANE_HEIGHT - scrollTop;
    context.fillStyle = themeColour("selection");
    context.fillRect(0, topOf(chosen), clientWidth, LANE_HEIGHT);
    const first = Math.floor(scrollTop / LANE_HEIGHT);
    for (const lane of lanes.slice(first, first + clientHeight / LANE_HEIGHT + 2))
      this.paintLane(context, this.shown, lane, topOf(lane));
    this.paintWakings(context, this.shown, chosen, (lane) => topOf(lane) + LANE_HEIGHT / 2);
    context.fillStyle = themeColour("accent");
    if (this.cursor !== null) context.fillRect(ruler.xOf(this.cursor), 0, 2, clientHeight);
    context.clearRect(0, 0, clientWidth, AXIS_HEIGHT);
    const span = ruler.spanOf(ruler.first, ruler.last + 1);
    paintAxis(context, ruler.clock, span, { x: ruler.left, y: 0, width: ruler.width });
  }
}
