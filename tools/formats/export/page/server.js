// Asking the server that the page came from: tools/views/web/ has the other end.

/** @typedef {import("./flags.js").Flag} Flag */
/**
 * What /page/start gives, with a Place. Times are in milliseconds.
 * @typedef {object} Held
 * @property {"recording" | "host" | "fleet" | "pair"} kind
 * @property {string} title
 * @property {boolean} isLive
 * @property {number} start
 * @property {number} end
 * @property {number} resolution
 * @property {string[]} events The default events.
 * @property {string[]} flags From the command line, as are `since` and `until`.
 * @property {number} [since]
 * @property {number} [until]
 */

/**
 * @param {string} route
 * @param {Flag[]} flags
 * @returns {string}
 */
export function urlOf(route, flags) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  return `/page/${route}?${new URLSearchParams([["token", token], ...flags])}`;
}

/**
 * @param {string} url
 * @param {AbortSignal} [signal]
 * @returns {Promise<string>} It fails with the server's own words.
 */
export async function ask(url, signal) {
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("tally view does not answer.\nStart it again, and open its new address.");
  });
  const text = await response.text();
  if (response.ok) return text;
  throw new Error(text.startsWith("{") ? JSON.parse(text).error : response.statusText);
}

/**
 * The answer to the latest of a series of requests. Asking anew cancels the one before, and the old
 * answer stays until the new one has come.
 * @template T
 */
export class Latest {
  /**
   * @param {(text: string) => T | Promise<T>} read
   * @param {() => void} onChange
   */
  constructor(read, onChange) {
    this.read = read;
    this.onChange = onChange;
    this.url = "";
    /** @type {T | null} */
    this.value = null;
    this.error = "";
    /** @type {AbortController | null} */
    this.pending = null;
  }

  /** @param {string} url Empty if nothing is wanted. */
  async want(url) {
    if (url === this.url) return;
    this.url = url;
    this.pending?.abort();
    const own = (this.pending = url ? new AbortController() : null);
    if (!own) {
      [this.value, this.error] = [null, ""];
      return;
    }
    const [value, error] = await ask(url, own.signal)
      .then(this.read)
      .then((read) => /** @type {const} */ ([read, ""]))
      .catch((failure) => /** @type {const} */ ([null, `${failure.message}`]));
    if (own !== this.pending) return;
    [this.value, this.error, this.pending] = [value, error, null];
    this.onChange();
  }
}
