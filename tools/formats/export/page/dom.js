// Finding and making elements. Names from the profile only ever become text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {...(Node | string)} children
 * @returns {HTMLButtonElement}
 */
export function makeButton(className, action, ...children) {
  const button = make("button", className, ...children);
  button.addEventListener("click", action);
  return button;
}

/**
 * @param {string} colour
 * @returns {HTMLElement}
 */
export function makeSwatch(colour) {
  const swatch = make("span", "swatch");
  swatch.style.background = colour;
  return swatch;
}

/**
 * @param {string} id
 * @param {() => void} action
 */
export function onClick(id, action) {
  byId(id, HTMLButtonElement).addEventListener("click", action);
}

/**
 * Children that look the same are left as they are, so that none loses the focus or a click.
 * @param {string} id
 * @param {Node[]} children
 */
export function showChildren(id, children) {
  const parent = byId(id, HTMLElement);
  const old = parent.childNodes;
  if (old.length !== children.length || children.some((child, i) => !child.isEqualNode(old[i])))
    parent.replaceChildren(...children);
}

/**
 * @template {unknown[]} A
 * @template T
 * @param {(...inputs: A) => T} compute
 * @returns {(...inputs: A) => T} Which computes anew only when its inputs have changed.
 */
export function remembered(compute) {
  /** @type {{inputs: A, result: T} | undefined} */
  let last;
  return (...inputs) => {
    if (!last || last.inputs.some((input, i) => input !== inputs[i]))
      last = { inputs, result: compute(...inputs) };
    return last.result;
  };
}

/**
 * A tall picture is a canvas that sticks to the top of its scroller, in a parent of its height.
 * @param {HTMLElement} scroller
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
export function setPictureHeight(scroller, canvas, height) {
  /** @type {HTMLElement} */ (canvas.parentElement).style.height = `${height}px`;
  canvas.style.height = `${Math.min(height, scroller.clientHeight)}px`;
}

/**
 * @param {string} name Of a custom property in the style sheet.
 * @returns {string}
 */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Clears a canvas, and gives it one pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 * @returns {CanvasRenderingContext2D} Which draws in CSS pixels.
 */
export function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  return context;
}
