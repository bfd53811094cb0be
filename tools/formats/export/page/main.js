// Starts the page, on the profile that it carries or else on the server that it came from.
import { showMessage } from "./captions.js";
import { readProfile } from "./data.js";
import { byId, onClick } from "./dom.js";
import { Embedded } from "./embedded.js";
import { Page } from "./page.js";
import { readSaved } from "./save.js";
import { Served } from "./served.js";
import { ask, urlOf } from "./server.js";
import { readState, writeState } from "./state.js";

/**
 * @param {() => void} onChange
 * @returns {Promise<import("./page.js").Source>}
 */
async function openSource(onChange) {
  const [about, columns] = ["about", "columns"].map((id) => byId(id, HTMLScriptElement).text);
  if (about) return new Embedded(await readProfile(about, columns), readSaved());
  const source = new Served(JSON.parse(await ask(urlOf("start", []))), onChange);
  byId("title", HTMLElement).textContent = source.held.title;
  document.body.dataset.served = source.held.kind;
  return source;
}

async function start() {
  const source = await openSource(() => page.draw());
  /** @type {Page} */
  const page = new Page(source, readState());
  if (!location.href.includes("#")) page.state = { ...page.state, ...source.opening };
  writeState(page.state, false);
  page.draw();
  if (source instanceof Served)
    onClick("save", () => source.save(page.state).catch(({ message }) => showMessage(message)));
  addEventListener("resize", () => page.draw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => page.draw());
  addEventListener("popstate", () => {
    page.state = readState();
    page.draw();
  });
  performance.mark("drawn");
}

start().catch((error) => {
  byId("title", HTMLElement).textContent = "This page cannot be shown";
  showMessage(error.message);
  byId("view", HTMLElement).removeAttribute("aria-busy");
});
