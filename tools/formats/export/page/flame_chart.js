// One thread's stacks in the order of time.
import { showDetails } from "./captions.js";
import { spanLabel } from "./clock.js";
import { byId, freshContext, setPictureHeight, themeColour } from "./dom.js";
import { fitLabel, LABEL_MARGIN, NARROWEST_LABEL, ROW_HEIGHT } from "./paint.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./lanes.js").Lane} Lane */
/** @typedef {import("./lane_chart.js").Ruler} Ruler */
/** @typedef {{node: number, first: number, end: number}} Bar Slices `first` up to `end`. */

/**
 * Nodes are in preorder, so the cell at the middle of the weight lies under every node that has
 * half of it.
 * @param {Profile} profile
 * @param {number[]} own The cells of one slice, in the order of their nodes.
 * @returns {number} The deepest node that has at least half of their weight.
 */
function prevailingNode({ nodes, cells }, own) {
  /** @type {(node: number) => number} */
  const weightUnder = (node) =>
    own.reduce((sum, cell) => {
      const isUnder = cells.node[cell] >= node && cells.node[cell] < nodes.end[node];
      return isUnder ? sum + cells.value[cell] : sum;
    }, 0);
  const half = weightUnder(0) / 2;
  let passed = 0;
  let node = cells.node[own.find((cell) => (passed += cells.value[cell]) >= half) ?? own[0]];
  while (weightUnder(node) < half) node = nodes.parent[node];
  return node;
}

/**
 * @param {Profile} profile
 * @param {Lane} lane
 * @returns {Bar[][]} By depth, below the root and the process.
 */
function findBars(profile, lane) {
  const { about, nodes, cells } = profile;
  const spansGaps = !about.series.some(({ wait }) => wait);
  /** @type {number[][]} */
  const slices = [];
  for (const cell of lane.cells) {
    const slice = cells.slice[cell];
    (slices[slice] = slices[slice] ?? []).push(cell);
  }
  /** @type {Bar[][]} */
  const rows = [];
  let reached = 0;
  slices.forEach((own, slice) => {
    const path = [];
    for (let at = prevailingNode(profile, own); nodes.parent[at]; at = nodes.parent[at])
      path.push(at);
    path.reverse().forEach((node, depth) => {
      const row = (rows[depth] = rows[depth] ?? []);
      const last = row[row.length - 1];
      if (last?.node === node && last.end === (spansGaps ? reached : slice)) last.end = slice + 1;
      else row.push({ node, first: slice, end: slice + 1 });
    });
    reached = slice + 1;
  });
  return rows;
}

export class FlameChart {
  /** @param {import("./frame_menu.js").OpenMenu} onMenu */
  constructor(onMenu) {
    this.scroller = byId("chart", HTMLElement);
    this.canvas = byId("bars", HTMLCanvasElement);
    /** @type {{profile: Profile, ruler: Ruler, rows: Bar[][], found: boolean[] | null} | null} */
    this.shown = null;
    this.scroller.addEventListener("scroll", () => this.paint());
    this.canvas.addEventListener("mousemove", (event) => this.point(this.barAt(event)));
    this.canvas.addEventListener("contextmenu", (event) => {
      const bar = this.barAt(event);
      if (!bar || !this.shown) return;
      event.preventDefault();
      onMenu(this.shown.profile.nodes.fn[bar.node], event);
    });
  }

  /**
   * @param {Profile} profile
   * @param {Lane | undefined} lane
   * @param {Ruler} ruler
   * @param {boolean[] | null} found
   */
  show(profile, lane, ruler, found) {
    this.shown = { profile, ruler, found, rows: lane ? findBars(profile, lane) : [] };
    setPictureHeight(this.scroller, this.canvas, this.shown.rows.length * ROW_HEIGHT);
    this.paint();
  }

  /**
   * @param {MouseEvent} event
   * @returns {Bar | undefined}
   */
  barAt({ offsetX, offsetY }) {
    const slice = this.shown?.ruler.sliceAt(offsetX) ?? -1;
    const row = this.shown?.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ first, end }) => first <= slice && slice < end);
  }

  /** @param {Bar | undefined} bar */
  point(bar) {
    if (!bar || !this.shown) return;
    const { profile: { about, nodes }, ruler } = this.shown;
    const fn = nodes.fn[bar.node];
    const when = spanLabel(ruler.clock, ruler.spanOf(bar.first, bar.end));
    showDetails(about.functions.name[fn], [when, about.images[about.functions.image[fn]]]);
  }

  paint() {
    if (!this.shown) return;
    const { profile: { about, nodes }, ruler, rows, found } = this.shown;
    const context = freshContext(this.canvas);
    const [ink, faded, fadedInk] = ["box-ink", "faded-box", "muted"].map(themeColour);
    const top = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
    rows.slice(top, top + this.canvas.clientHeight / ROW_HEIGHT + 2).forEach((row, index) => {
      const y = (top + index) * ROW_HEIGHT - this.scroller.scrollTop;
      for (const { node, first, end } of row) {
        const [fn, x] = [nodes.fn[node], ruler.xOf(first)];
        const width = ruler.xOf(end) - x;
        const isFaded = found && !found[fn];
        context.fillStyle = isFaded ? faded : about.functions.colour[fn];
        context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
        if (width < NARROWEST_LABEL) continue;
        context.fillStyle = isFaded ? fadedInk : ink;
        const label = fitLabel(context, about.functions.name[fn], width - 2 * LABEL_MARGIN);
        context.fillText(label, x + LABEL_MARGIN, y + ROW_HEIGHT / 2);
      }
    });
  }
}
