// A function's source or assembly, with the cost of each line.
import { byId, make } from "./dom.js";
import { shareCell } from "./table.js";

/**
 * @typedef {object} Line
 * @property {"file" | "source" | "instruction" | "gap" | "warning"} kind
 * @property {string} place Its number or address.
 * @property {string} text
 * @property {number} self
 * @property {number} inlined In calls that were inlined here.
 * @property {number} total With callees; 0 where those are not shown.
 */
/** @typedef {{name: string, image: string, self: number, total: number, lines: Line[]}} Listed */
/** @typedef {{unit: string, estimated: boolean, count: number, functions: Listed[]}} Listing */

const HOT_SHARE = 0.1;

/**
 * @param {Line} line
 * @returns {number}
 */
function costOf({ self, inlined, total }) {
  return total || self + inlined;
}

/**
 * @param {Listed} listed
 * @param {Listing} listing
 * @returns {HTMLElement}
 */
function tableOf({ name, image, self, total, lines }, { unit, estimated, count }) {
  const hasInlined = lines.some(({ inlined }) => inlined);
  /** @type {[string, "total" | "self" | "inlined", number][]} */
  const columns = [["Self", "self", self]];
  if (total) columns.unshift(["With callees", "total", total]);
  if (hasInlined) columns.push(["Inlined", "inlined", self]);
  const most = lines.reduce((cost, line) => Math.max(cost, costOf(line)), 0);
  const isAssembly = lines.some(({ kind }) => kind === "instruction");

  const shown = lines.filter(({ kind, text }) => !isAssembly || kind !== "source" || text);
  const rows = shown.map((line) => {
    const figures = columns.map(([, key, whole]) =>
      line[key] ? shareCell(line[key], whole, unit) : make("td", "")
    );
    const text = make("td", "text", line.kind === "gap" ? "⋯" : line.text);
    const row = make("tr", line.kind, ...figures, make("td", "place", line.place), text);
    row.classList.toggle("hot", costOf(line) >= HOT_SHARE * (total || self) && most > 0);
    row.classList.toggle("hottest", costOf(line) === most && most > 0);
    return row;
  });
  const title = [count > 1 ? `${name} in ${image}` : "", estimated ? "(estimate)" : ""].join(" ");
  const headings = [...columns.map(([heading]) => heading), isAssembly ? "Address" : "Line"];
  const head = make("tr", "", ...headings.map((heading) => make("th", "", heading)));
  head.append(make("th", "text", title));
  const className = `figures-${columns.length}${isAssembly ? " assembly" : ""}`;
  return make("table", className, make("thead", "", head), make("tbody", "", ...rows));
}

/** @param {Listing | string} listing Or why there is none. */
export function showListing(listing) {
  const pane = byId("listing", HTMLElement);
  if (typeof listing === "string" || !listing.count) {
    const why = typeof listing === "string" ? listing : "No sample fell in its code.";
    pane.replaceChildren(make("p", "", why));
    return;
  }
  const left = listing.count - listing.functions.length;
  pane.replaceChildren(
    ...listing.functions.map((listed) => tableOf(listed, listing)),
    left ? make("p", "", `${left} more functions have that name, or have it inlined.`) : ""
  );
  const hottest = pane.querySelector(".hottest");
  if (hottest instanceof HTMLElement) pane.scrollTop = hottest.offsetTop - pane.clientHeight / 2;
}
