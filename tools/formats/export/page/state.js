// What the reader has chosen to see. It lives in the URL, so that links and the Back button work.

export const DEFAULT_STATE = {
  view: "flame", // or "inverted", "functions", "calls" or "lanes"
  event: "", // a name; the first by default
  service: "",
  process: "", // the name of an executable
  task: "", // the name of a process that has none
  pid: "",
  comm: "",
  tid: "",
  wait: "", // a kind of wait
  flags: "", // any others for the server, a line each: NAME=VALUE or NAME
  window: "", // the time on the timeline: a span, "START-" up to now, or "-LENGTH" for the last
  range: "", // the span that is selected
  before: "", // the span that it is compared with
  mark: "", // the id of a finding, or of an entry of the log
  zoom: "", // the ids of the functions on the way to a box, with dots between
  invertedZoom: "",
  search: "",
  only: "", // the id of the one function that the search stands for
  symbol: "", // the name of the function whose calls and code are shown
  code: "", // "assembly"; source by default
  lane: "", // the id of the thread in the flame chart
  sort: "", // a column of the table, after "-" for the reverse of its usual order
  theme: "", // "light" or "dark"; the system's by default
};

export const NO_FILTERS = {
  service: "", process: "", task: "", pid: "", comm: "", tid: "", wait: "",
  flags: "", range: "", before: "",
};

/** @typedef {typeof DEFAULT_STATE} State */
/** @typedef {(changes: Partial<State>, isStep?: boolean) => void} Update */
/** @typedef {[number, number]} Span Its start and end, in milliseconds since the epoch. */

/** @returns {State} */
export function readState() {
  const given = [...new URLSearchParams(location.hash.slice(1))];
  return { ...DEFAULT_STATE, ...Object.fromEntries(given.filter(([key]) => key in DEFAULT_STATE)) };
}

/**
 * @param {State} state
 * @param {boolean} isStep Whether Back should return to the state before.
 */
export function writeState(state, isStep) {
  const changed = Object.entries(state).filter(
    ([key, value]) => value !== DEFAULT_STATE[/** @type {keyof State} */ (key)]
  );
  const url = `#${new URLSearchParams(changed)}`;
  if (isStep && url !== (location.hash || "#")) history.pushState(null, "", url);
  else history.replaceState(null, "", url);
}

/**
 * @param {string} text
 * @returns {Span | null}
 */
export function spanOf(text) {
  const match = /^(\d{1,13})-(\d{1,13})$/.exec(text);
  return match && Number(match[1]) < Number(match[2]) ? [Number(match[1]), Number(match[2])] : null;
}

/**
 * @param {Span | null} span
 * @returns {string}
 */
export function spanText(span) {
  return span ? `${Math.floor(span[0])}-${Math.ceil(span[1])}` : "";
}

/**
 * @param {State} state
 * @returns {string[]}
 */
export function zoomOf(state) {
  const zoom = state.view === "inverted" ? state.invertedZoom : state.zoom;
  return zoom ? zoom.split(".") : [];
}

/**
 * @param {State} state
 * @returns {string[]}
 */
export function otherFlags(state) {
  return state.flags.split("\n").filter(Boolean);
}

/**
 * @param {State} state
 * @param {string} flag
 * @param {boolean} isWanted
 * @returns {Partial<State>}
 */
export function withFlag(state, flag, isWanted) {
  const others = otherFlags(state).filter((other) => other !== flag);
  return { flags: [...others, ...(isWanted ? [flag] : [])].join("\n") };
}
