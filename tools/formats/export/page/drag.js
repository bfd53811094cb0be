// Dragging sideways over an element.

const SHORTEST_DRAG = 3;

/**
 * @callback OnDrag
 * @param {[number, number] | null} ends In pixels, the left one first; null for a mere click.
 * @param {PointerEvent} press The event that began it.
 * @param {boolean} isDone
 */

/**
 * @param {HTMLElement} element
 * @param {OnDrag} onDrag
 */
export function watchDrags(element, onDrag) {
  /** @type {PointerEvent | null} */
  let press = null;
  /** @type {(event: PointerEvent, isDone: boolean) => void} */
  const tell = (event, isDone) => {
    if (!press) return;
    const { left } = element.getBoundingClientRect();
    const [from, to] = [press.clientX - left, event.clientX - left].sort((a, b) => a - b);
    onDrag(to - from < SHORTEST_DRAG ? null : [from, to], press, isDone);
    if (isDone) press = null;
  };
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    press = event;
  });
  element.addEventListener("pointermove", (event) => tell(event, false));
  element.addEventListener("pointerup", (event) => tell(event, true));
  element.addEventListener("pointercancel", () => {
    if (press) tell(press, false);
    press = null;
  });
}
