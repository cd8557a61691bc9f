// Paints the timeline's canvases. A column of pixels shows all the states in it, one over another.
import { ASLEEP, eachColumn, outermostRegion, PREEMPTED, SHADES, shadesOf } from "page/model/columns.js";
import { states, WORK } from "page/report.js";

/** @typedef {{thread: number, own: number[]}} ThreadRow */

export const SHADE_NAMES = [...states.map(({ name }) => name), "asleep", "preempted"];
// From the bottom.
const ORDER = [WORK, ASLEEP, ...[...states.keys()].filter((state) => state !== WORK), PREEMPTED];

/** A colour of the style sheets as a pixel. @param {string} name */
function pixelOf(name) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const bytes = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...bytes, 255).buffer)[0];
}

/** @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 * @param {(pixels: Uint32Array) => void} draw */
function withPixels(canvas, width, height, draw) {
  Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  draw(new Uint32Array(image.data.buffer));
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/**
 * @param {Uint32Array} pixels @param {Float32Array} shares @param {number[]} colours By shade.
 * @param {{width: number, bottom: number, height: number}} box
 */
function stack(pixels, shares, colours, { width, bottom, height }) {
  for (let x = 0; x < width; x++) {
    // A thin row has too few pixels for small shares; rounding by turns keeps their area right.
    let level = height < 8 ? (x * 0.618 + bottom * 0.377) % 1 : 0.5;
    let y = 0;
    for (const shade of ORDER) {
      level += shares[x * SHADES + shade] * height;
      for (const top = Math.min(Math.floor(level + 1e-4), height); y < top; y++)
        pixels[(bottom - y) * width + x] = colours[shade];
    }
  }
}

/**
 * Paints the threads' rows, and above them those of teams together.
 * @param {Timeline} timeline @param {ThreadRow[]} rows @param {Span} span
 * @param {{threads: HTMLCanvasElement, together: HTMLCanvasElement, width: number, pitch: number}} to
 */
export function paintThreads(timeline, rows, span, { threads, together, width, pitch }) {
  const colours = SHADE_NAMES.map(pixelOf);
  const mean = new Float32Array(width * SHADES);
  const counted = rows.filter(({ thread }) => timeline.threads[thread].counted).length;
  const height = pitch - (pitch >= 16 ? 3 : pitch >= 4 ? 1 : 0);
  withPixels(threads, width, rows.length * pitch, (pixels) => rows.forEach(({ thread, own }, row) => {
    const shares = shadesOf(timeline, own, span, width);
    if (timeline.threads[thread].counted)
      for (let at = 0; at < shares.length; at++) mean[at] += shares[at] / counted;
    stack(pixels, shares, colours, { width, bottom: row * pitch + height - 1, height });
  }));
  const tall = together.clientHeight;
  withPixels(together, width, tall, (pixels) =>
    stack(pixels, mean, colours, { width, bottom: tall - 1, height: tall }));
}

/**
 * Paints when any of the openers was in each of some regions.
 * @param {Run} run @param {ThreadRow[]} openers @param {Span} span @param {number} width
 * @param {{canvas: HTMLCanvasElement, has: (region: number) => boolean}[]} lanes
 */
export function paintLanes(run, openers, span, width, lanes) {
  const colour = pixelOf("lane");
  for (const { canvas, has } of lanes) {
    const cover = new Float32Array(width);
    for (const { own } of openers)
      eachColumn(run.timeline, own, span, width, (x, part, row) => {
        if (has(outermostRegion(run, row))) cover[x] = Math.min(cover[x] + part, 1);
      });
    withPixels(canvas, width, 1, (pixels) => {
      const bytes = new Uint8Array(pixels.fill(colour).buffer);
      cover.forEach((part, x) => (bytes[4 * x + 3] = Math.round(255 * Math.min(part, 1))));
    });
  }
}
