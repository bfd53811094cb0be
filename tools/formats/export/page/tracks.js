// One measure over time, as bands stacked on each other: its figures, and its picture.
import { themeColour } from "./dom.js";
import { amount, percent } from "./words.js";

/** @typedef {import("./state.js").Span} Span */
/** @typedef {{name: string | null, values: ArrayLike<number>}} Band A null name is "others". */
/**
 * @typedef {object} Track
 * @property {string} name Of an event or a vital sign.
 * @property {string} unit
 * @property {boolean} isLevel
 * @property {boolean} estimated
 * @property {string | null} key What the bands' names are, if that is a key of the state.
 * @property {number} start
 * @property {number} step
 * @property {number[]} sampled For each step, the nanoseconds in which sampling ran.
 * @property {Band[]} bands
 */

export const MOST_BANDS = 8;
/** Less pressure than this does not fill its track. */
const NOTABLE_STALL = 0.1;
const BAND_COLOURS = [
  "#e8924a", "#4f93d6", "#59b37a", "#b57bd1", "#d9b52f", "#df6c82", "#3fb3b8", "#a5805c",
  "#8088e6", "#9cb845", "#e39ac7", "#c9573d",
];
/** @type {Record<string, string>} */
const TRACK_TITLES = {
  "cpu-clock": "CPU", "task-clock": "CPU", "off-cpu": "Waits", wall: "Wall time",
  "live-bytes": "Heap", "alloc-bytes": "Allocated", "growth-bytes": "Growth",
  rss: "Memory", pressure: "Pressure",
};
/** @type {Record<string, string>} A vital sign has no stacks, but these events explain it. */
const EVENTS_BEHIND = { rss: "growth-bytes", pressure: "off-cpu" };

/** Gives each name a colour, which it keeps in all tracks and through all zooming. */
export class Palette {
  constructor() {
    /** @type {Map<string, string>} */
    this.colours = new Map();
  }

  /**
   * @param {string | null} name
   * @returns {string}
   */
  colour(name) {
    if (name === null) return themeColour("faded-bar");
    const colour = this.colours.get(name) ?? BAND_COLOURS[this.colours.size % BAND_COLOURS.length];
    this.colours.set(name, colour);
    return colour;
  }
}

/**
 * @param {Track} track
 * @returns {string}
 */
export function trackTitle({ name }) {
  return TRACK_TITLES[name] ?? name;
}

/**
 * @param {Track} track
 * @returns {string}
 */
export function trackEvent({ name }) {
  return EVENTS_BEHIND[name] ?? name;
}

/**
 * @param {Track} track
 * @param {Band[]} bands
 * @param {number} step
 * @returns {number} The bands' sum: a level, a share of the time, or so much a second.
 */
export function heightAt({ isLevel, unit, sampled }, bands, step) {
  const value = bands.reduce((sum, { values }) => sum + values[step], 0);
  if (isLevel) return value;
  return sampled[step] > 0 ? (value / sampled[step]) * (unit === "ns" ? 1 : 1e9) : 0;
}

/**
 * @param {Track} track
 * @returns {number}
 */
export function peakOf(track) {
  return Math.max(0, ...track.sampled.map((_, step) => heightAt(track, track.bands, step)));
}

/**
 * @param {Track} track
 * @param {number} height
 * @returns {string}
 */
export function heightText({ name, unit, isLevel }, height) {
  if (unit === "s/s")
    return height < NOTABLE_STALL ? percent(height, 1) : `${Math.round(100 * height)}%`;
  if (unit !== "ns") return amount(height, unit) + (isLevel ? "" : "/s");
  const counted = name === "off-cpu" || name === "wall" ? "threads" : "CPUs";
  return `${height.toFixed(height < 0.995 ? 2 : height < 99.95 ? 1 : 0)} ${counted}`;
}

/**
 * Where nothing was sampling there is no background, so that it does not look idle.
 * @param {CanvasRenderingContext2D} context
 * @param {Track} track
 * @param {Palette} palette
 * @param {(time: number) => number} xOf
 * @param {{top: number, height: number}} place
 */
export function paintTrack(context, track, palette, xOf, { top, height }) {
  const least = track.unit === "s/s" ? NOTABLE_STALL : 0;
  const scale = (height - 3) / (Math.max(peakOf(track), least) || 1);
  const ground = themeColour("panel");
  const colours = track.bands.map(({ name }) => palette.colour(name));
  track.sampled.forEach((sampled, step) => {
    if (sampled <= 0) return;
    const left = xOf(track.start + step * track.step);
    const width = xOf(track.start + (step + 1) * track.step) - left;
    context.fillStyle = ground;
    context.fillRect(left, top, width, height);
    let y = top + height;
    track.bands.forEach((band, index) => {
      const rise = heightAt(track, [band], step) * scale;
      context.fillStyle = colours[index];
      context.fillRect(left, (y -= rise), width, rise);
    });
  });
}
