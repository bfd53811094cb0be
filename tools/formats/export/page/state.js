// What the reader has chosen to see. It lives in the URL, so that links and the Back button work.

const DEFAULT_STATE = {
  view: "flame", // or "inverted" or "functions"
  event: "", // a name; the first by default
  process: "", // a name
  pid: "",
  thread: "", // a number in the page's list
  wait: "", // a kind of wait
  range: "", // slices of time: FIRST-LAST
  zoom: "", // the functions on the way to a box, by number, with dots between
  invertedZoom: "",
  search: "",
  only: "", // the one function that the search stands for, by number
  sort: "", // a column of the table, after "-" for the reverse of its usual order
  theme: "", // "light" or "dark"; the system's by default
};

/** @typedef {typeof DEFAULT_STATE} State */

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
 * @param {State} state
 * @returns {[number, number] | null} The first and last slice.
 */
export function rangeOf(state) {
  const match = /^(\d+)-(\d+)$/.exec(state.range);
  return match && [Number(match[1]), Number(match[2])];
}

/**
 * @param {State} state
 * @returns {number[]}
 */
export function zoomOf(state) {
  const zoom = state.view === "inverted" ? state.invertedZoom : state.zoom;
  return zoom ? zoom.split(".").map(Number) : [];
}
