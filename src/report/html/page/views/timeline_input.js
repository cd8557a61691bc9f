// Turns the pointer, the wheel and the keys on the timeline into zooming, panning and choosing.
import { clamp } from "page/numbers.js";

// A shorter drag, in pixels, is a click.
const SHORTEST_DRAG = 4;

/**
 * Positions are shares of the visible width.
 * @typedef {object} Gestures
 * @property {(factor: number, at: number) => void} zoom
 * @property {(by: number) => void} pan
 * @property {(from: number, to: number) => void} preview
 * @property {(from: number, to: number) => void} choose
 * @property {() => void} cancel Drops the preview.
 * @property {() => void} clear
 * @property {(at: number, event: PointerEvent) => void} point
 */

/** @param {HTMLElement} surface @param {Gestures} gestures */
export function listen(surface, { zoom, pan, preview, choose, cancel, clear, point }) {
  const shareAt = (/** @type {MouseEvent} */ event) =>
    (event.clientX - surface.getBoundingClientRect().left) / surface.clientWidth;
  /** @type {{at: number, pans: boolean} | null} */
  let drag = null;

  surface.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    drag = { at: shareAt(event), pans: event.shiftKey || event.button === 1 };
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const at = shareAt(event);
    if (!drag) return point(at, event);
    if (!drag.pans) return preview(Math.min(drag.at, at), Math.max(drag.at, at));
    pan(drag.at - at);
    drag.at = at;
  });
  surface.addEventListener("pointerup", (event) => {
    const [ended, at] = [drag, shareAt(event)];
    drag = null;
    if (!ended || ended.pans) return;
    if (Math.abs(at - ended.at) * surface.clientWidth < SHORTEST_DRAG) cancel();
    else choose(Math.min(ended.at, at), Math.max(ended.at, at));
  });
  surface.addEventListener("pointercancel", () => {
    drag = null;
    cancel();
  });
  surface.addEventListener("wheel", (event) => {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (zooms) zoom(Math.exp(clamp(event.deltaY, -30, 30) / 100), shareAt(event));
    else pan(event.deltaX / surface.clientWidth);
  }, { passive: false });

  /** @type {Record<string, () => void>} */
  const keys = {
    "+": () => zoom(0.5, 0.5), "=": () => zoom(0.5, 0.5), "-": () => zoom(2, 0.5),
    0: () => zoom(Infinity, 0.5), ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2),
    Enter: () => choose(0, 1), Escape: clear,
  };
  surface.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}
