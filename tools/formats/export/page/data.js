// The profile that the page carries. tools/formats/export/html_data.c writes it.

/**
 * @typedef {object} About
 * @property {string} title
 * @property {string[]} facts
 * @property {string[]} warnings
 * @property {{name: string, unit: string}[]} events
 * @property {number[]} scales One for a profile; for a comparison, before and after.
 * @property {Timeline | null} timeline
 * @property {boolean} estimated
 * @property {{name: string, pid: number | null, isComm?: boolean}[]} processes One without an
 *     executable has its thread's name.
 * @property {{name: string, tid: number | null}[]} threads
 * @property {Series[]} series
 * @property {string} [verdict] Of a comparison's total.
 * @property {string[]} images
 * @property {Functions} functions
 * @property {number} nodes
 * @property {number} cells
 */

/**
 * @typedef {object} Series
 * @property {number} side
 * @property {number} event
 * @property {number} process
 * @property {number} thread
 * @property {string | null} wait
 * @property {string | null} service
 * @property {{name: string, tid: number | null, symbol: string | null}} [waker]
 */

/**
 * @typedef {object} Timeline
 * @property {number} start In milliseconds since the epoch.
 * @property {number} utcOffset In milliseconds, where the page was written.
 * @property {number} step The milliseconds in a slice.
 * @property {number} count Of slices.
 */

/**
 * @typedef {object} Functions
 * @property {string[]} name
 * @property {number[]} image
 * @property {string[]} kind
 * @property {string[]} colour
 * @property {(string | null)[]} [selfVerdict] In a comparison, as in html.h.
 * @property {(string | null)[]} [totalVerdict] The same with --inclusive.
 */

/**
 * The nodes are a call tree in preorder, under node 0. Cells hold what one series sampled with
 * one node as the leaf in one slice of time. Their `self` node, the leaf or one above it, gets the
 * self time.
 * @typedef {object} Profile
 * @property {About} about
 * @property {string[]} ids By function. The same function has the same id in another profile.
 * @property {{parent: Int32Array, fn: Int32Array, end: Int32Array}} nodes
 * @property {{node: Int32Array, self: Int32Array, series: Int32Array, slice: Int32Array,
 *     samples: Float64Array, value: Float64Array}} cells
 */

/**
 * @param {string} base64 Of a zlib stream.
 * @returns {Promise<Response>}
 */
async function inflate(base64) {
  const packed = await fetch(`data:application/octet-stream;base64,${base64}`);
  const body = /** @type {ReadableStream} */ (packed.body);
  return new Response(body.pipeThrough(new window.DecompressionStream("deflate")));
}

/** Columns of unsigned LEB128 numbers, one after another. */
class ColumnReader {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.bytes = new Uint8Array(buffer);
    this.position = 0;
  }

  /**
   * @template {Int32Array | Float64Array} T
   * @param {T} column
   * @returns {T}
   */
  fill(column) {
    const bytes = this.bytes;
    let position = this.position;
    for (let i = 0; i < column.length; i++) {
      let number = 0;
      let scale = 1;
      for (; bytes[position] >= 128; scale *= 128) number += (bytes[position++] - 128) * scale;
      column[i] = number + bytes[position++] * scale;
    }
    this.position = position;
    return column;
  }
}

/**
 * @param {ColumnReader} reader
 * @param {number} count
 * @returns {Profile["nodes"]}
 */
function readNodes(reader, count) {
  const climb = reader.fill(new Int32Array(count));
  const fn = reader.fill(new Int32Array(count));
  const parent = new Int32Array(count);
  const end = new Int32Array(count).fill(count);
  for (let node = 1; node < count; node++) {
    let above = node - 1;
    for (let i = 0; i < climb[node]; i++) {
      end[above] = node;
      above = parent[above];
    }
    parent[node] = above;
  }
  return { parent, fn, end };
}

/**
 * @param {ColumnReader} reader
 * @param {number} count
 * @param {Int32Array} parent By node.
 * @returns {Profile["cells"]}
 */
function readCells(reader, count, parent) {
  const node = reader.fill(new Int32Array(count));
  const series = reader.fill(new Int32Array(count));
  const slice = reader.fill(new Int32Array(count));
  for (let i = 1; i < count; i++) {
    if (node[i] === 0 && series[i] === series[i - 1]) slice[i] += slice[i - 1];
    node[i] += node[i - 1];
  }
  const self = reader.fill(new Int32Array(count)).map((climb, cell) => {
    let above = node[cell];
    for (let i = 0; i < climb; i++) above = parent[above];
    return above;
  });
  const samples = reader.fill(new Float64Array(count));
  const value = reader.fill(new Float64Array(count));
  return { node, self, series, slice, samples, value };
}

/**
 * @param {About} about
 * @returns {string[]} FNV-1a hashes, and the next free number where two are the same.
 */
function functionIds({ functions: { name, image, kind }, images }) {
  /** @type {(hash: number, text: string) => number} */
  const mix = (hash, text) => {
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 16777619);
    return hash;
  };
  const seeds = images.map((path) => mix(2166136261, path));
  const taken = new Set();
  return name.map((text, fn) => {
    let id = mix(mix(seeds[image[fn]], kind[fn]), text) >>> 0;
    while (taken.has(id)) id++;
    taken.add(id);
    return id.toString(36);
  });
}

/**
 * @param {string} id
 * @returns {string} The start tag of an element that holds data.
 */
export function dataTag(id) {
  return `<script id="${id}" type="application/octet-stream">`;
}

/**
 * @param {string} html An exported page, which is not parsed.
 * @returns {Promise<Profile>}
 */
export function readProfileOfPage(html) {
  const [about, columns] = ["about", "columns"].map((id) => {
    const start = html.indexOf(dataTag(id)) + dataTag(id).length;
    return html.slice(start, html.indexOf("<", start));
  });
  return readProfile(about, columns);
}

/**
 * @param {string} aboutText
 * @param {string} columnsText
 * @returns {Promise<Profile>}
 */
export async function readProfile(aboutText, columnsText) {
  /** @type {About} */
  const about = await (await inflate(aboutText)).json();
  const reader = new ColumnReader(await (await inflate(columnsText)).arrayBuffer());
  const nodes = readNodes(reader, about.nodes);
  const cells = readCells(reader, about.cells, nodes.parent);
  return { about, ids: functionIds(about), nodes, cells };
}
