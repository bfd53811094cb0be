// Which functions a search finds, and how much of the profile passes through them.

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./weights.js").Weights} Weights */
/**
 * @typedef {object} Match
 * @property {boolean[]} found By function.
 * @property {number[]} places Nodes.
 * @property {Uint8Array} stacks By node.
 * @property {{value: number, before: number}} sum
 */

/**
 * Text is looked for as typed, in any case. Only between slashes is it a regular expression.
 * @param {Profile} profile
 * @param {string} search
 * @param {string} only
 * @returns {boolean[] | null} By function; null for no search.
 */
function findFunctions({ about, ids }, search, only) {
  const names = about.functions.name;
  const text = search.trim();
  if (!text) return null;
  if (only) return ids.map((id) => id === only);
  const expression = /^\/(.+)\/$/.exec(text);
  const lowerCase = text.toLowerCase();
  if (!expression) return names.map((name) => name.toLowerCase().includes(lowerCase));
  try {
    const pattern = new RegExp(expression[1], "i");
    return names.map((name) => pattern.test(name));
  } catch (incomplete) {
    return names.map(() => false);
  }
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {boolean[]} found
 * @returns {number[]} The nodes of found functions, without recursions, the largest first.
 */
function findPlaces({ about, nodes }, { total }, found) {
  /** @type {(node: number) => number} */
  const size = (node) => total.value[node] + total.before[node];
  const places = [];
  const listedUntil = new Int32Array(found.length);
  for (let node = 1; node < about.nodes; node++) {
    const fn = nodes.fn[node];
    if (!found[fn] || !size(node) || node < listedUntil[fn]) continue;
    places.push(node);
    listedUntil[fn] = nodes.end[node];
  }
  return places.sort((a, b) => size(b) - size(a));
}

/**
 * @param {Profile} profile
 * @param {number} node
 * @returns {string} The state's `zoom` that leads to it.
 */
export function zoomTo({ ids, nodes }, node) {
  const path = [];
  for (let at = node; at; at = nodes.parent[at]) path.push(ids[nodes.fn[at]]);
  return path.reverse().join(".");
}

/**
 * @param {Profile} profile
 * @param {boolean[]} found
 * @returns {Uint8Array} By node, whether its stack holds a found function.
 */
function findStacks({ about, nodes }, found) {
  const stacks = new Uint8Array(about.nodes);
  for (let node = 1; node < about.nodes; node++)
    stacks[node] = found[nodes.fn[node]] ? 1 : stacks[nodes.parent[node]];
  return stacks;
}

/**
 * @param {Uint8Array} chosen
 * @param {Float64Array} values
 * @returns {number}
 */
function sumWhere(chosen, values) {
  let sum = 0;
  for (let i = 0; i < chosen.length; i++) sum += chosen[i] * values[i];
  return sum;
}

/**
 * @param {Weights} weights
 * @param {Uint8Array} stacks
 * @returns {{value: number, before: number}}
 */
function weighStacks({ ending }, stacks) {
  return { value: sumWhere(stacks, ending.value), before: sumWhere(stacks, ending.before) };
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {string} search
 * @param {string} only
 * @returns {Match | null} Null for no search.
 */
export function findMatch(profile, weights, search, only) {
  const found = findFunctions(profile, search, only);
  if (!found) return null;
  const stacks = findStacks(profile, found);
  const places = findPlaces(profile, weights, found);
  return { found, places, stacks, sum: weighStacks(weights, stacks) };
}
