// Where the boxes of a graph go, and how they look.
import { freshContext, themeColour } from "./dom.js";
import { shorterNames } from "./words.js";

/** @typedef {import("./boxes.js").Box} Box */
/** @typedef {{box: Box, x: number, width: number}} Place */

/**
 * @typedef {object} Scene
 * @property {import("./data.js").Functions} functions
 * @property {Box} zoomed
 * @property {boolean[] | null} found
 * @property {boolean} compares
 */

export const ROW_HEIGHT = 20;
const NARROWEST_BOX = 0.5;
const NARROWEST_LABEL = 26;
const LABEL_MARGIN = 4;

/**
 * @param {Box} zoomed
 * @param {number} width
 * @returns {Place[][]} By depth, from the left.
 */
export function layOut(zoomed, width) {
  const rows = zoomed.lineage.map((box) => [{ box, x: 0, width }]);
  const scale = width / zoomed.size;
  for (;;) {
    const row = [];
    for (const place of rows[rows.length - 1]) {
      let x = place.x;
      for (const box of place.box.children) {
        if (box.size * scale >= NARROWEST_BOX) row.push({ box, x, width: box.size * scale });
        x += box.size * scale;
      }
    }
    if (!row.length) return rows;
    rows.push(row);
  }
}

/**
 * Red for more and blue for less, at full strength from double or half.
 * @param {Box} box
 * @returns {string}
 */
function changeColour({ value, before }) {
  const strength = Math.min((2 * Math.abs(value - before)) / Math.max(value, before, 1), 1);
  const full = value > before ? [240, 104, 92] : [88, 156, 236];
  return `rgb(${full.map((channel) => Math.round(218 + (channel - 218) * strength))})`;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room
 * @returns {string}
 */
function fitLabel(context, name, room) {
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
  for (const row of rows.slice(first, first + canvas.clientHeight / ROW_HEIGHT + 2)) {
    for (const { box, x, width } of row) {
      const y = box.depth * ROW_HEIGHT - scrolled;
      const isFaded = found ? !found[box.fn] : box.depth < zoomed.depth;
      context.fillStyle = isFaded ? faded : compares ? changeColour(box) : functions.colour[box.fn];
      context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
      if (width < NARROWEST_LABEL) continue;
      context.font = functions.kind[box.fn] === "inlined" ? `italic ${upright}` : upright;
      context.fillStyle = isFaded ? fadedInk : ink;
      const label = fitLabel(context, functions.name[box.fn], width - 2 * LABEL_MARGIN);
      context.fillText(label, x + LABEL_MARGIN, y + ROW_HEIGHT / 2);
    }
  }
}
