// The table of functions.
import { byId, make, makeButton, makeSwatch } from "./dom.js";
import { waitsOfFunctions, weighFunctions } from "./weights.js";
import { amount, baseName, percent, relativeChange, signedAmount, verdictText } from "./words.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./weights.js").Weights} Weights */

/**
 * @typedef {object} Column
 * @property {string} key Its name in the URL.
 * @property {string} heading
 * @property {(a: number, b: number) => number} order Of two functions.
 * @property {(fn: number) => HTMLElement} cell
 * @property {boolean} [isText]
 */

const ROWS_AT_ONCE = 100;

/**
 * @param {string} heading
 * @param {(fn: number) => number} valueOf
 * @param {(value: number) => HTMLElement} cellOf
 * @returns {Column}
 */
function numberColumn(heading, valueOf, cellOf) {
  const key = heading.toLowerCase().replace(" ", "_");
  /** @type {Column["order"]} */
  const order = (a, b) => valueOf(b) - valueOf(a);
  return { key, heading, order, cell: (fn) => cellOf(valueOf(fn)) };
}

/**
 * @param {string} heading
 * @param {(fn: number) => string} textOf
 * @param {(fn: number) => HTMLElement} cell
 * @returns {Column}
 */
function textColumn(heading, textOf, cell) {
  /** @type {Column["order"]} */
  const order = (a, b) => Number(textOf(a) > textOf(b)) - Number(textOf(a) < textOf(b));
  return { key: heading.toLowerCase(), heading, order, cell, isText: true };
}

/**
 * @param {string} heading
 * @param {import("./weights.js").Sums} sums
 * @param {(string | null)[] | undefined} verdicts
 * @param {string} unit
 * @returns {Column}
 */
function changeColumn(heading, { value, before }, verdicts, unit) {
  /** @type {(fn: number) => HTMLElement} */
  const cell = (fn) => {
    const verdict = verdicts?.[fn] ?? "";
    const change = value[fn] - before[fn];
    const colour = verdict !== "significant" ? "" : change > 0 ? "more" : "less";
    const relative = make("span", "", relativeChange(before[fn], value[fn]));
    const word = make("span", "verdict", verdictText(verdict));
    return make("td", `change ${colour}`, signedAmount(change, unit), relative, word);
  };
  return { ...numberColumn(heading, (fn) => value[fn] - before[fn], cell), cell };
}

/**
 * @param {Map<number, string>} waits By function.
 * @returns {Column[]}
 */
function waitColumns(waits) {
  /** @type {(fn: number) => string} */
  const kinds = (fn) => waits.get(fn) ?? "";
  return waits.size ? [textColumn("Wait", kinds, (fn) => make("td", "", kinds(fn)))] : [];
}

/**
 * @param {number} value
 * @param {number} whole
 * @param {string} unit
 * @returns {HTMLElement} With a bar behind its figures.
 */
export function shareCell(value, whole, unit) {
  const cell = make("td", "share", amount(value, unit), make("span", "", percent(value, whole)));
  cell.style.setProperty("--share", percent(value, whole));
  return cell;
}

/**
 * @param {import("./data.js").About} about
 * @param {number} fn
 * @param {() => void} onChoose
 * @returns {HTMLElement}
 */
export function nameCell({ functions, scales }, fn, onChoose) {
  const swatch = scales.length > 1 ? "" : makeSwatch(functions.colour[fn]);
  const link = makeButton(`link ${functions.kind[fn]}`, onChoose, swatch, functions.name[fn]);
  link.title = functions.name[fn];
  return make("td", "function", link);
}

/**
 * @param {ReturnType<typeof weighFunctions>} sums
 * @param {Weights} weights
 * @param {import("./data.js").Functions} functions
 * @returns {Column[]}
 */
function numberColumns({ self, total }, { event, unit, compares, total: nodeTotals }, functions) {
  const whole = nodeTotals.value[0];
  /** @type {(value: number) => HTMLElement} */
  const plain = (value) => make("td", "", amount(value, unit));
  const counted = event === "off-cpu" ? "Waits" : "Samples";
  /** @type {(value: number) => HTMLElement} */
  const share = (value) => shareCell(value, whole, unit);
  if (!compares)
    return [
      numberColumn("Self", (fn) => self.value[fn], share),
      numberColumn("Total", (fn) => total.value[fn], share),
      numberColumn(counted, (fn) => self.samples[fn], (n) => make("td", "", amount(n, ""))),
    ];
  return [
    changeColumn("Self change", self, functions.selfVerdict, unit),
    numberColumn("Self before", (fn) => self.before[fn], plain),
    numberColumn("Self after", (fn) => self.value[fn], plain),
    changeColumn("Total change", total, functions.totalVerdict, unit),
    numberColumn("Total before", (fn) => total.before[fn], plain),
    numberColumn("Total after", (fn) => total.value[fn], plain),
  ];
}

/**
 * @param {Column} column
 * @param {number} fn
 * @returns {HTMLElement} With its column's key as a class, as its heading has.
 */
function markedCell(column, fn) {
  const cell = column.cell(fn);
  cell.classList.add(column.key);
  return cell;
}

export class FunctionTable {
  /**
   * @param {(sort: string) => void} onSort
   * @param {(fn: number) => void} onChoose
   * @param {import("./frame_menu.js").OpenMenu} onMenu
   */
  constructor(onSort, onChoose, onMenu) {
    this.onMenu = onMenu;
    this.onSort = onSort;
    this.onChoose = onChoose;
    this.body = byId("rows", HTMLTableSectionElement);
    this.more = byId("more", HTMLButtonElement);
    /** @type {Column[]} */
    this.columns = [];
    /** @type {number[]} */
    this.listed = [];
    this.more.addEventListener("click", () => this.addRows());
  }

  /**
   * @param {import("./data.js").About} about
   * @returns {Column[]}
   */
  nameColumns(about) {
    const { functions, images } = about;
    /** @type {(fn: number) => string} */
    const imageOf = (fn) => images[functions.image[fn]];
    /** @type {(fn: number) => HTMLElement} */
    const linkCell = (fn) => nameCell(about, fn, () => this.onChoose(fn));
    /** @type {(fn: number) => HTMLElement} */
    const imageCell = (fn) =>
      Object.assign(make("td", "", baseName(imageOf(fn))), { title: imageOf(fn) });
    return [
      textColumn("Function", (fn) => functions.name[fn], linkCell),
      textColumn("Image", (fn) => baseName(imageOf(fn)), imageCell),
    ];
  }

  /**
   * @param {Column} column
   * @param {number} direction 1 in its usual order, -1 in reverse, 0 when another column sorts.
   * @returns {HTMLElement}
   */
  heading({ key, heading, isText }, direction) {
    const button = make("button", "link", heading);
    button.id = `sort-${key}`;
    button.addEventListener("click", () => {
      this.onSort(direction === 1 ? `-${key}` : key);
      byId(button.id, HTMLElement).focus();
    });
    const cell = make("th", key, button);
    const ascends = isText ? direction > 0 : direction < 0;
    if (direction) cell.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    return cell;
  }

  /**
   * @param {Profile} profile
   * @param {Weights} weights
   * @param {boolean[] | null} found
   * @param {string} sort
   */
  show(profile, weights, found, sort) {
    const { functions } = profile.about;
    const { kind } = functions;
    const sums = weighFunctions(profile, weights);
    this.columns = [
      ...numberColumns(sums, weights, functions),
      ...waitColumns(waitsOfFunctions(profile, weights)),
      ...this.nameColumns(profile.about),
    ];
    const direction = sort.startsWith("-") ? -1 : 1;
    const named = this.columns.find(({ key }) => key === sort.replace("-", ""));
    const sorting = named ?? this.columns[0];
    const { value, before } = sums.total;
    this.listed = [...kind.keys()]
      .filter((fn) => (value[fn] || before[fn]) && kind[fn] !== "process" && (!found || found[fn]))
      .sort((a, b) => direction * sorting.order(a, b) || value[b] - value[a]);

    const headings = this.columns.map((column) =>
      this.heading(column, column === sorting ? direction : 0)
    );
    byId("headings", HTMLElement).replaceChildren(...headings, make("th", ""));
    this.body.replaceChildren();
    this.addRows();
  }

  /**
   * @param {number} fn
   * @returns {HTMLElement}
   */
  row(fn) {
    const more = makeButton("link", () => this.onMenu(fn, more.getBoundingClientRect()), "⋯");
    more.setAttribute("aria-label", "Menu");
    const cells = this.columns.map((column) => markedCell(column, fn));
    const row = make("tr", "", ...cells, make("td", "", more));
    row.addEventListener("contextmenu", (event) => {
      event.preventDefault();
      this.onMenu(fn, event);
    });
    return row;
  }

  addRows() {
    const shown = this.body.rows.length;
    this.body.append(...this.listed.slice(shown, shown + ROWS_AT_ONCE).map((fn) => this.row(fn)));
    const left = this.listed.length - this.body.rows.length;
    this.more.hidden = left === 0;
    this.more.textContent = `Show more (${amount(left, "")} left)`;
  }
}
