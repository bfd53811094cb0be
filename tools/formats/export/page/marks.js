// What tally explain found and what tally log holds, on the timeline and as a list.
import { MINUTE, SECOND, timeText } from "./clock.js";
import { byId, make, makeButton, showChildren } from "./dom.js";
import { NO_FILTERS, spanText } from "./state.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./clock.js").Clock} Clock */
/**
 * @typedef {object} Mark
 * @property {string} id
 * @property {string} kind
 * @property {import("./state.js").Span} span
 * @property {string} text
 * @property {string[]} stack
 * @property {Partial<State>} evidence
 */
/**
 * @typedef {{kind: string, start: number, end: number, service: string | null, text: string,
 *     command: string | null}} Finding
 * @typedef {{kind: string, time: number, service: string | null, pid: number | null, text: string,
 *     stack: string[] | null}} LogEntry
 */

const MOST_LISTED = 200;
const PIXELS_FOR_A_PIN = 60;
const BEFORE_AN_ENTRY = 30 * SECOND;

/**
 * @param {string} command With words as g_shell_quote() writes them.
 * @returns {(flag: string) => string} Which gives the word after a flag, or "".
 */
function flagsOfCommand(command) {
  const words = (command.match(/(?:'[^']*'|\\.|[^\s'\\])+/g) ?? []).map((word) =>
    word.replace(/'([^']*)'|\\(.)/g, "$1$2")
  );
  return (flag) => (words.includes(flag) ? words[words.indexOf(flag) + 1] : "");
}

/**
 * @param {number} time In seconds.
 * @returns {string} The span that led up to it.
 */
function leadingUpTo(time) {
  const moment = Math.floor(time) * SECOND;
  return spanText([moment - BEFORE_AN_ENTRY, moment + SECOND]);
}

/**
 * The evidence is what the finding's command shows or, if that is the log, what led up to it.
 * @param {Finding} finding
 * @param {Clock} clock
 * @returns {Mark}
 */
function markOfFinding({ kind, start, end, service, text, command }, { utcOffset }) {
  const valueOf = flagsOfCommand(command ?? "");
  /** @type {(prefix: string) => string} */
  const between = (prefix) => {
    const [since, until] = ["since", "until"].map(
      (flag) => Date.parse(`${valueOf(prefix + flag).replace(" ", "T")}Z`) - utcOffset
    );
    return since < until ? spanText([since, until]) : "";
  };
  /** @type {import("./state.js").Span} */
  const span = [start * SECOND, end * SECOND];
  const symbol = valueOf("--callers") || valueOf("--callees");
  const before = between("--before-");
  const evidence = {
    view: symbol ? "calls" : before ? "functions" : "flame",
    event: valueOf("-e"),
    service: service ?? "",
    wait: valueOf("--wait").replace(/-/g, " "),
    range: command?.startsWith("tally log") ? leadingUpTo(start) : between("--") || spanText(span),
    sort: before ? "total_change" : "",
    before,
    symbol,
  };
  return { id: `${kind}.${start}.${service}`, kind, span, text, stack: [], evidence };
}

/**
 * @param {LogEntry} entry
 * @param {Clock} clock
 * @returns {Mark}
 */
function markOfEntry({ kind, time, service, pid, text, stack }, clock) {
  const moment = Math.floor(time) * SECOND;
  return {
    id: `${kind}.${time}.${pid}`,
    kind,
    span: [moment, moment],
    text: `${timeText(clock, moment, SECOND, true)}  ${text}`,
    stack: stack ?? [],
    evidence: { view: "flame", event: "", service: service ?? "", range: leadingUpTo(time) },
  };
}

/**
 * A finding that came from the log stands in for its entry there.
 * @param {Finding[]} findings
 * @param {LogEntry[]} entries
 * @param {Clock} clock
 * @returns {Mark[]} The findings, and then the latest entry first.
 */
export function findMarks(findings, entries, clock) {
  const unexplained = new Set(entries);
  const marks = findings.map((finding) => {
    const { kind, service, start, end } = finding;
    const mark = markOfFinding(finding, clock);
    const entry = entries.find(
      (it) => it.kind === kind && it.service === service && it.time >= start && it.time <= end
    );
    if (!entry) return mark;
    unexplained.delete(entry);
    return { ...mark, stack: entry.stack ?? [] };
  });
  return [...marks, ...[...unexplained].reverse().map((entry) => markOfEntry(entry, clock))];
}

export class Marks {
  /** @param {import("./state.js").Update} update */
  constructor(update) {
    this.update = update;
    this.list = byId("findings", HTMLDetailsElement);
    this.windowLength = 0;
    document.addEventListener("pointerdown", ({ target }) => {
      if (!this.list.contains(/** @type {Node} */ (target))) this.list.open = false;
    });
    this.list.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !this.list.open) return;
      event.stopPropagation();
      this.list.open = false;
    });
  }

  /**
   * Also zooms the timeline to it, if it is too short to be seen there.
   * @param {Mark} mark
   */
  open({ id, span: [start, end], evidence }) {
    const margin = Math.max(3 * (end - start), 2 * MINUTE);
    const isLost = this.windowLength > 20 * margin;
    const near = isLost ? { window: spanText([start - margin, end + margin]) } : {};
    this.list.open = false;
    this.update({ ...NO_FILTERS, zoom: "", invertedZoom: "", ...near, ...evidence, mark: id });
  }

  /**
   * @param {Mark[]} marks The most important first.
   * @param {string} summary Of the list; empty for none.
   * @param {number} start Of the window.
   * @param {number} end
   */
  show(marks, summary, start, end) {
    this.windowLength = end - start;
    /** @type {(mark: Mark, ...content: (Node | string)[]) => HTMLElement} */
    const button = (mark, ...content) =>
      makeButton(`link ${mark.kind}`, () => this.open(mark), ...content);
    // A pin that would cover the label of a more important one is left to the list.
    /** @type {number[]} */
    const taken = [];
    const pins = marks.flatMap((mark) => {
      const [left, right] = mark.span.map((time) => (time - start) / (end - start));
      const place = Math.max(left, 0) * innerWidth;
      const isCrowded = taken.some((other) => Math.abs(other - place) < PIXELS_FOR_A_PIN);
      if (right < 0 || left > 1 || isCrowded) return [];
      taken.push(place);
      const pin = button(mark, mark.kind);
      pin.title = mark.text;
      pin.style.setProperty("--left", `${100 * Math.max(left, 0)}%`);
      pin.style.width = `${100 * (Math.min(right, 1) - Math.max(left, 0))}%`;
      return [{ pin, left }];
    });
    pins.sort((a, b) => a.left - b.left);
    showChildren("marks", pins.map(({ pin }) => pin));

    const items = marks.slice(0, MOST_LISTED).map((mark) =>
      make("li", "", button(mark, make("b", "", mark.kind), mark.text))
    );
    byId("marks", HTMLElement).hidden = this.list.hidden = !summary;
    byId("finding-count", HTMLElement).textContent = summary;
    showChildren("finding-list", items);
  }
}

/** @param {Mark | null} mark The one whose evidence the page shows. */
export function showEvidence(mark) {
  const banner = byId("evidence", HTMLElement);
  banner.hidden = !mark;
  if (!mark) return;
  banner.className = mark.kind;
  const stack = make("code", "", mark.stack.join(" › "));
  banner.replaceChildren(make("b", "", mark.kind), mark.text, mark.stack.length ? stack : "");
}
