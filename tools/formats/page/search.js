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
 * @param {Weights} weights
 * @param {boolean[]} found
 * @returns {{value: number, before: number}} Of the stacks that hold a found function.
 */
export function weighFound({ about, nodes }, { total }, found) {
  const sum = { value: 0, before: 0 };
  for (let node = 1; node < about.nodes; ) {
    if (found[nodes.fn[node]]) {
      sum.value += total.value[node];
      sum.before += total.before[node];
      node = nodes.end[node];
    } else {
      node++;
    }
  }
  return sum;
}
