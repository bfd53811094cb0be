// A state as the flags of tally's commands: for the server, and for the reader to paste.
import { MINUTE, SECOND } from "./clock.js";
import { otherFlags, spanOf } from "./state.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {[string, string]} Flag Its name and its value, which is empty for a switch. */
/**
 * Words for a shell, each after a space.
 * @typedef {object} Place
 * @property {string} place Where the samples are.
 * @property {string} sessions BEFORE and AFTER, where two are compared.
 * @property {string} sources Where the source is.
 * @property {number} utcOffset
 */

/**
 * @param {string} line Of a state's `flags`.
 * @returns {Flag}
 */
export function flagOf(line) {
  const [name, ...value] = line.split("=");
  return [name, value.join("=")];
}

/**
 * @param {number} time
 * @param {number} utcOffset
 * @returns {string}
 */
function timeFlag(time, utcOffset) {
  if (time % SECOND || utcOffset % MINUTE) return `@${(time / SECOND).toFixed(3)}`;
  const offset = new Date(Math.abs(utcOffset)).toISOString().slice(11, 16);
  const zone = !utcOffset ? "Z" : `${utcOffset < 0 ? "-" : "+"}${offset}`;
  return new Date(time + utcOffset).toISOString().slice(0, 19) + zone;
}

/**
 * @param {string} text A span.
 * @param {number} utcOffset
 * @param {string} [prefix]
 * @returns {Flag[]}
 */
export function rangeFlags(text, utcOffset, prefix = "") {
  return (spanOf(text) ?? []).map((time, index) => [
    prefix + (index ? "until" : "since"),
    timeFlag(time, utcOffset),
  ]);
}

/**
 * @param {State} state
 * @param {number} utcOffset
 * @returns {Flag[]}
 */
export function selectionFlags(state, utcOffset) {
  const { event, service, process, pid, tid } = state;
  const [comm, wait] = [state.comm || state.task, state.wait.replace(/ /g, "-")];
  const menus = Object.entries({ event, service, process, pid, comm, tid, wait });
  return [
    ...menus.filter(([, value]) => value),
    ...otherFlags(state).map(flagOf),
    ...rangeFlags(state.range, utcOffset),
    ...rangeFlags(state.before, utcOffset, "before-"),
  ];
}

/**
 * @param {string} name
 * @returns {string} A glob for that name alone. One without * or ? is compared as it is.
 */
export function exactGlob(name) {
  return /[*?]/.test(name) ? name.replace(/[*?[\\]/g, "\\$&") : name;
}

/**
 * @param {string} text
 * @returns {string}
 */
function shellWord(text) {
  return /^[\w./+:@,-]+$/.test(text) ? text : `'${text.replace(/'/g, "'\\''")}'`;
}

/**
 * @param {State} state
 * @param {Place} where
 * @returns {string} The commands that give the same answer as its view, a line each.
 */
export function commandsOf(state, { place, sessions, sources, utcOffset }) {
  /** @type {(chosen: State) => string} */
  const words = (chosen) =>
    selectionFlags(chosen, utcOffset)
      .map(([name, value]) => ` --${shellWord(name)}${value && ` ${shellWord(value)}`}`)
      .join("");
  const alone = place + words({ ...state, before: "" });
  const symbol = shellWord(exactGlob(state.symbol));
  const code = state.code === "assembly" ? " --source --assembly" : "";
  const annotate = `tally annotate${alone}${sources}${code}${symbol[0] === "-" ? " --" : ""}`;
  const listing = state.view === "calls" && state.symbol ? [`${annotate} ${symbol}`] : [];
  const isBySelf = state.view === "functions" && !state.sort.includes("total");
  const inclusive = isBySelf || state.view === "inverted" ? "" : " --inclusive";
  if (sessions || state.before)
    return [`tally diff${sessions || place}${words(state)}${inclusive}`, ...listing].join("\n");

  /** @type {Record<string, string[]>} */
  const questions = {
    inverted: [" --bottom-up"],
    functions: [inclusive],
    calls: state.symbol ? [` --callers ${symbol}`, ` --callees ${symbol}`] : [],
    lanes: [" --by pid,tid,comm,wait"],
  };
  const reports = (questions[state.view] ?? [" --tree"]).map((end) => `tally report${alone}${end}`);
  return [...reports, ...listing].join("\n");
}
