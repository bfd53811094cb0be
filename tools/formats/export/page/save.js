// A served view as an exported page: the profile, with what the reader was looking at beside it.
import { dataTag } from "./data.js";
import { byId, make } from "./dom.js";

/**
 * @typedef {object} Saved
 * @property {import("./state.js").State} state As the server was asked.
 * @property {import("./flags.js").Place} where
 * @property {import("./clock.js").Clock} clock
 * @property {import("./listing.js").Listing | null} listing
 * @property {import("./marks.js").Mark | null} mark
 */

/**
 * @param {string} html An exported page.
 * @param {Saved} saved It goes in as JSON with "<" escaped, so that it cannot end its element.
 */
export function download(html, saved) {
  const json = JSON.stringify(saved).replace(/</g, "\\u003c");
  const page = html.replace(dataTag("saved"), (tag) => tag + json);
  const link = make("a", "");
  link.href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
  link.download = "tally.html";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60e3);
}

/** @returns {Saved | null} */
export function readSaved() {
  return JSON.parse(byId("saved", HTMLScriptElement).text || "null");
}
