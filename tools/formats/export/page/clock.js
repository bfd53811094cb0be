// Moments as people read them, and the axis of time.
import { themeColour } from "./dom.js";
import { amount } from "./words.js";

/** @typedef {import("./state.js").Span} Span */
/**
 * @typedef {object} Clock
 * @property {number | null} origin A recording counts seconds from this; null for the time of day.
 * @property {number} utcOffset Where the samples were read.
 */

export const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];
export const NS_PER_MS = 1e6;
export const AXIS_HEIGHT = 18;
const TICK_SPACING = 100;
const TICK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 30, 90, 365].map((count) => count * DAY),
];

/**
 * @param {Clock} clock
 * @param {number} time
 * @param {number} precision
 * @param {boolean} [withDate]
 * @returns {string}
 */
export function timeText({ origin, utcOffset }, time, precision, withDate = false) {
  if (origin !== null) return `${Math.round(time - origin) / SECOND} s`;
  const text = new Date(time + utcOffset).toISOString().replace("T", " ");
  const end = precision >= DAY ? 10 : precision >= MINUTE ? 16 : precision >= SECOND ? 19 : 23;
  return text.slice(withDate || precision >= DAY ? 0 : 11, end);
}

/**
 * @param {Clock} clock
 * @param {Span} span
 * @returns {string}
 */
export function spanLabel(clock, [start, end]) {
  const precision = end - start < SECOND ? 1 : start % MINUTE || end % MINUTE ? SECOND : MINUTE;
  const [first, last] = [start, end].map((time) => Math.floor((time + clock.utcOffset) / DAY));
  const from = timeText(clock, start, precision, true);
  const to = timeText(clock, end, precision, first !== last);
  return `${from} to ${to} (${amount((end - start) * NS_PER_MS, "ns")})`;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Clock} clock
 * @param {Span} span
 * @param {{x: number, y: number, width: number}} place
 */
export function paintAxis(context, clock, [start, end], { x, y, width }) {
  const scale = width / (end - start);
  const tick = TICK_STEPS.find((length) => length * scale >= TICK_SPACING) ?? 3650 * DAY;
  const zero = clock.origin ?? -clock.utcOffset;
  context.fillStyle = themeColour("muted");
  for (let time = zero + Math.ceil((start - zero) / tick) * tick; time < end; time += tick) {
    const left = Math.round((time - start) * scale);
    const text = timeText(clock, time, (time - zero) % DAY ? tick : DAY);
    if (left + 4 + context.measureText(text).width > width) break;
    context.fillRect(x + left, y, 1, 6);
    context.fillText(text, x + left + 4, y + 10);
  }
}
