// Which functions a search finds, and how much of the profile passes through them.

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./weights.js").Weights} Weights */

/**
 * Text is looked for as typed, in any case, so that `operator[]` needs no escapes. If no name holds
 * it, it is taken as a regular expression.
 * @param {string[]} names
 * @param {string} search
 * @returns {boolean[] | null} By function; null for no search.
 */
export function findFunctions(names, search) {
  const text = search.trim();
  if (!text) return null;
  const lowerCase = text.toLowerCase();
  const literal = names.map((name) => name.toLowerCase().includes(lowerCase));
  if (literal.includes(true)) return literal;
  try {
    const pattern = new RegExp(text, "i");
    return names.map((name) => pattern.test(name));
  } catch (incomplete) {
    return literal;
  }
}

/**
 * @param {string} name
 * @returns {string} A search for that name and no other.
 */
export function exactSearch(name) {
  return `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/**
 * @param {Profile} profile
 * @param {boolean[]} found
 * @returns {Uint8Array} By node, whether its stack holds a found function.
 */
export function findStacks({ about, nodes }, found) {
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
export function weighStacks({ ending }, stacks) {
  return { value: sumWhere(stacks, ending.value), before: sumWhere(stacks, ending.before) };
}
