// Where the boxes of a graph go, and how they look.
import { freshContext, themeColour } from "./dom.js";
import { shorterNames } from "./words.js";

/** @typedef {import("./boxes.js").Box} Box */
/**
 * `called` is the part of the width that its children take.
 * @typedef {{box: Box, x: number, width: number, called: number}} Place
 */

/**
 * @typedef {object} Scene
 * @property {import("./data.js").Functions} functions
 * @property {Box} zoomed
 * @property {boolean[] | null} found
 * @property {boolean} compares
 */

export const ROW_HEIGHT = 18;
const NARROWEST_BOX = 0.5;
export const NARROWEST_LABEL = 26;
export const LABEL_MARGIN = 4;

/**
 * @param {Box} zoomed
 * @param {number} width
 * @returns {Place[][]} By depth, from the left. The last row is empty.
 */
export function layOut(zoomed, width) {
  const rows = zoomed.lineage.map((box) => [{ box, x: 0, width, called: 0 }]);
  const scale = width / zoomed.size;
  for (;;) {
    const row = [];
    for (const place of rows[rows.length - 1]) {
      for (const box of place.box.children) {
        const child = { box, x: place.x + place.called, width: box.size * scale, called: 0 };
        if (child.width >= NARROWEST_BOX) row.push(child);
        place.called += child.width;
      }
    }
    rows.push(row);
    if (!row.length) return rows;
  }
}

/**
 * Red for more and blue for less, at full strength from double or half. Noise stays grey.
 * @param {Box} box
 * @param {import("./data.js").Functions} functions
 * @returns {string}
 */
function changeColour({ fn, value, before }, { selfVerdict, totalVerdict }) {
  const isNoise = [selfVerdict, totalVerdict].every((of) => (of?.[fn] ?? "noise") === "noise");
  const size = Math.min((2 * Math.abs(value - before)) / Math.max(value, before, 1), 1);
  const strength = isNoise ? 0 : size;
  const full = value > before ? [244, 132, 120] : [116, 172, 240];
  return `rgb(${full.map((channel) => Math.round(218 + (channel - 218) * strength))})`;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room
 * @returns {string}
 */
export function fitLabel(context, name, room) {
  /** @type {(text: string) => boolean} */
  const fits = (text) => text.length * 3 < room && context.measureText(text).width <= room;
  if (fits(name)) return name;
  const names = shorterNames(name);
  const whole = names.find(fits);
  if (whole) return whole;
  const last = names[names.length - 1];
  let length = Math.ceil((last.length * room) / context.measureText(last).width);
  while (length > 1 && !fits(`${last.slice(0, length)}…`)) length--;
  return length > 1 ? `${last.slice(0, length)}…` : "";
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Place[][]} rows
 * @param {number} scrolled Pixels above the canvas.
 */
export function paintRows(canvas, { functions, zoomed, found, compares }, rows, scrolled) {
  const context = freshContext(canvas);
  const [ink, faded, fadedInk] = ["box-ink", "faded-box", "muted"].map(themeColour);
  const upright = context.font;
  const first = Math.floor(scrolled / ROW_HEIGHT);
  const last = first + canvas.clientHeight / ROW_HEIGHT + 2;
  for (const row of rows.slice(Math.max(first - 1, 0), last)) {
    for (const { box, x, width, called } of row) {
      const y = box.depth * ROW_HEIGHT - scrolled;
      // Children too narrow to draw leave this band, lest their time look like the parent's own.
      context.fillStyle = faded;
      if (called > 3) context.fillRect(x, y + ROW_HEIGHT, called - 1, 3);
      const isFaded = found ? !found[box.fn] : box.depth < zoomed.depth;
      const colour = compares ? changeColour(box, functions) : functions.colour[box.fn];
      context.fillStyle = isFaded ? faded : colour;
      context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
      if (width < NARROWEST_LABEL) continue;
      context.font = functions.kind[box.fn] === "inlined" ? `italic ${upright}` : upright;
      context.fillStyle = isFaded ? fadedInk : ink;
      const label = fitLabel(context, functions.name[box.fn], width - 2 * LABEL_MARGIN);
      context.fillText(label, x + LABEL_MARGIN, y + ROW_HEIGHT / 2);
    }
  }
}
