// The trees that the graph draws. A box finds its children only when they are asked for, so the
// cost of a picture follows what it shows and not the size of the profile.

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./weights.js").Weights} Weights */

export class Box {
  /**
   * @param {Box | null} parent
   * @param {number} fn
   * @param {(box: Box) => Box[]} findChildren
   */
  constructor(parent, fn, findChildren) {
    this.parent = parent;
    this.fn = fn;
    this.findChildren = findChildren;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.value = 0;
    this.before = 0;
    this.samples = 0;
    /** @type {{value: number, before: number} | null} Its self time, in a top-down tree. */
    this.own = null;
    /** @type {Box[] | null} */
    this.knownChildren = null;
  }

  /** Both sides count, so that a comparison shows what is gone as well as what is new. */
  get size() {
    return this.value + this.before;
  }

  /** @returns {Box[]} */
  get children() {
    if (!this.knownChildren) this.knownChildren = this.findChildren(this);
    return this.knownChildren;
  }

  /** @returns {Box[]} From the root to this one. */
  get lineage() {
    const boxes = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  /**
   * @param {import("./weights.js").Sums} sums
   * @param {number} node
   */
  add(sums, node) {
    this.value += sums.value[node];
    this.before += sums.before[node];
    this.samples += sums.samples[node];
  }

  /**
   * @param {string[]} path The ids of functions.
   * @param {string[]} ids By function.
   * @returns {Box} The last one on the path that the filters have left.
   */
  follow(path, ids) {
    /** @type {Box} */
    let box = this;
    for (const id of path) {
      const next = box.children.find((child) => ids[child.fn] === id);
      if (!next) break;
      box = next;
    }
    return box;
  }
}

/**
 * Callers above their callees, in the order of their names.
 * @param {Profile} profile
 * @param {Weights} weights
 * @returns {Box}
 */
export function callTree({ nodes }, { self, total }) {
  /** @type {(parent: Box | null, node: number) => Box} */
  const boxOf = (parent, node) => {
    /** @type {Box} */
    const box = new Box(parent, nodes.fn[node], () => {
      const children = [];
      for (let child = node + 1; child < nodes.end[node]; child = nodes.end[child])
        if (total.value[child] || total.before[child]) children.push(boxOf(box, child));
      return children;
    });
    box.add(total, node);
    if (parent) box.own = { value: self.value[node], before: self.before[node] };
    return box;
  };
  return boxOf(null, 0);
}

/**
 * The functions that were running, largest first, with their callers below.
 * @param {Profile} profile
 * @param {Weights} weights
 * @returns {Box}
 */
export function invertedTree({ about, nodes }, { self, total }) {
  /**
   * @param {Box} parent
   * @param {number[]} walks Pairs: a sampled node, and how far up its stack the walk has come.
   * @returns {Box[]}
   */
  function split(parent, walks) {
    /** @type {Map<number, {box: Box, onward: number[]}>} */
    const groups = new Map();
    for (let i = 0; i < walks.length; i += 2) {
      const node = walks[i + 1];
      if (node === 0) continue;
      let group = groups.get(nodes.fn[node]);
      if (!group) {
        /** @type {number[]} */
        const onward = [];
        group = { box: new Box(parent, nodes.fn[node], (box) => split(box, onward)), onward };
        groups.set(nodes.fn[node], group);
      }
      group.box.add(self, walks[i]);
      group.onward.push(walks[i], nodes.parent[node]);
    }
    return Array.from(groups.values(), ({ box }) => box).sort((a, b) => b.size - a.size);
  }

  /** @type {number[]} */
  const walks = [];
  for (let node = 1; node < about.nodes; node++)
    if (self.value[node] || self.before[node]) walks.push(node, node);
  const root = new Box(null, nodes.fn[0], (box) => split(box, walks));
  root.add(total, 0);
  return root;
}
