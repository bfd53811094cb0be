// The flame graph: scrolling, pointing, and moving about with keys.
import { byId, setPictureHeight } from "./dom.js";
import { layOut, paintRows, ROW_HEIGHT } from "./paint.js";

/** @typedef {import("./boxes.js").Box} Box */
/** @typedef {import("./paint.js").Place} Place */

export class Graph {
  /**
   * @param {(box: Box) => void} onZoom
   * @param {(box: Box | null) => void} onPoint
   * @param {import("./frame_menu.js").OpenMenu} onMenu
   */
  constructor(onZoom, onPoint, onMenu) {
    this.onMenu = onMenu;
    this.onZoom = onZoom;
    this.onPoint = onPoint;
    this.scroller = byId("graph", HTMLElement);
    this.canvas = byId("boxes", HTMLCanvasElement);
    this.outline = byId("outline", HTMLElement);
    /** @type {import("./paint.js").Scene | null} */
    this.scene = null;
    /** @type {Place[][]} */
    this.rows = [];
    /** @type {Place | null} */
    this.current = null;

    this.scroller.addEventListener("scroll", () => this.paint());
    this.scroller.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("mousemove", (event) => this.point(this.placeAt(event)));
    this.canvas.addEventListener("mouseleave", () => this.point(null));
    this.canvas.addEventListener("click", (event) => {
      const place = this.placeAt(event);
      if (place) this.onZoom(place.box);
    });
    this.canvas.addEventListener("contextmenu", (event) => {
      const place = this.placeAt(event);
      if (!place) return;
      event.preventDefault();
      onMenu(place.box.fn, event);
    });
  }

  /** @param {import("./paint.js").Scene} scene */
  show(scene) {
    const hasMoved = scene.zoomed !== this.scene?.zoomed;
    const pointed = this.current?.box;
    this.scene = scene;
    this.rows = layOut(scene.zoomed, this.scroller.clientWidth);
    setPictureHeight(this.scroller, this.canvas, this.rows.length * ROW_HEIGHT);
    if (hasMoved) this.reveal(scene.zoomed.depth, 8);
    this.paint();
    this.point(this.rows[pointed?.depth ?? 0]?.find(({ box }) => box === pointed) ?? null);
  }

  paint() {
    if (this.scene) paintRows(this.canvas, this.scene, this.rows, this.scroller.scrollTop);
  }

  /**
   * @param {number} depth
   * @param {number} below How many more rows should be in sight.
   */
  reveal(depth, below) {
    const { scrollTop, clientHeight } = this.scroller;
    const least = (depth + 1 + below) * ROW_HEIGHT - clientHeight;
    this.scroller.scrollTop = Math.min(Math.max(scrollTop, least), depth * ROW_HEIGHT);
  }

  /**
   * @param {MouseEvent} event
   * @returns {Place | null}
   */
  placeAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ x, width }) => x <= offsetX && offsetX < x + width) ?? null;
  }

  /** @param {Place | null} place */
  point(place) {
    this.current = place;
    this.outline.hidden = !place;
    this.canvas.style.cursor = place ? "pointer" : "";
    if (place) {
      this.outline.style.left = `${place.x}px`;
      this.outline.style.top = `${place.box.depth * ROW_HEIGHT}px`;
      this.outline.style.width = `${Math.max(place.width - 1, 2)}px`;
    }
    this.onPoint(place?.box ?? null);
  }

  /**
   * @param {Place} from
   * @param {string} key
   * @returns {Place | undefined}
   */
  neighbour(from, key) {
    const { depth, parent } = from.box;
    const row = this.rows[depth];
    if (key === "ArrowLeft") return row[row.indexOf(from) - 1];
    if (key === "ArrowRight") return row[row.indexOf(from) + 1];
    if (key === "ArrowUp") return this.rows[depth - 1]?.find(({ box }) => box === parent);
    const children = this.rows[depth + 1]?.filter(({ box }) => box.parent === from.box) ?? [];
    return children.sort((a, b) => b.width - a.width)[0];
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!this.scene || event.altKey || event.ctrlKey || event.metaKey) return;
    const from = this.current ?? this.rows[this.scene.zoomed.depth][0];
    if (event.key === "Enter") {
      this.onZoom(from.box);
    } else if (event.key === "Backspace") {
      this.onZoom(this.scene.zoomed.parent ?? this.scene.zoomed);
    } else if (event.key === "m" || event.key === "ContextMenu") {
      this.point(from);
      const { x, bottom } = this.outline.getBoundingClientRect();
      this.onMenu(from.box.fn, { x, y: bottom });
    } else if (event.key.startsWith("Arrow")) {
      const to = this.neighbour(from, event.key) ?? from;
      this.reveal(to.box.depth, 1);
      this.point(to);
    } else {
      return;
    }
    event.preventDefault();
  }
}
