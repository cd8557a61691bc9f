// A lane of the timeline for each device, coloured by what the host was waiting for.
import { h } from "page/dom.js";
import { seconds, share } from "page/format.js";
import { overlap } from "page/numbers.js";
import { legend, swatch } from "page/widgets/bars.js";
import { tipText } from "page/widgets/tip.js";

/** @type {Record<string, {name: string, colour: string}>} */
const OPERATIONS = {
  launch: { name: "kernel", colour: "device" },
  to_device: { name: "to device", colour: "spinning" },
  from_device: { name: "from device", colour: "library_lock" },
  between_devices: { name: "between devices", colour: "contended" },
  allocate: { name: "allocating", colour: "allocator" },
  free: { name: "allocating", colour: "allocator" },
  setup: { name: "device setup", colour: "other" },
};

/** @param {HTMLCanvasElement} canvas @param {DeviceTrack} track @param {Span} span @param {number} width */
function paintTrack(canvas, { intervals }, span, width) {
  Object.assign(canvas, { width, height: 1 });
  const context = canvas.getContext("2d");
  if (!context) return;
  const style = getComputedStyle(document.documentElement);
  const scale = width / (span.to - span.from);
  // Intervals that share a pixel add up, and do not cover each other.
  context.globalCompositeOperation = "lighter";
  for (const [from, to, operation] of intervals) {
    context.fillStyle = style.getPropertyValue(`--${OPERATIONS[operation].colour}`);
    context.fillRect((from - span.from) * scale, 0, (to - from) * scale, 1);
  }
}

/** @param {Offload} offload @param {DeviceTrack} track @param {string} title @param {Span} column */
function trackTip({ places }, { intervals }, title, column) {
  const inside = intervals.filter(([from, to]) => overlap(column, from, to) > 0).slice(0, 4);
  return tipText(`${title} at ${seconds(column.from)}`, !inside.length && "not in use",
    ...inside.map(([from, to, operation, place]) => [swatch(OPERATIONS[operation].colour),
      `${OPERATIONS[operation].name}, ${places[place]}`,
      inside.length > 1 && ` ${share(overlap(column, from, to) / (column.to - column.from))}`]));
}

/** @param {Run} run @param {(run: number) => boolean} isShown */
export function deviceLanes({ offload, timeline }, isShown) {
  return offload.tracks.filter((track) => isShown(track.run)).map((track) => {
    const canvas = h("canvas");
    const label = `${timeline.ranks.length > 1 ? `rank ${track.rank} ` : ""}device ${track.device}`;
    return { label, canvas,
      paint: (/** @type {Span} */ span, /** @type {number} */ width) => paintTrack(canvas, track, span, width),
      tip: (/** @type {Span} */ column) => trackTip(offload, track, label, column) };
  });
}

/** The legend of the operations that the tracks show. @param {Run} run */
export function deviceKeys({ offload: { tracks } }) {
  const seen = new Set(tracks.flatMap(({ intervals }) => intervals.map(([, , key]) => OPERATIONS[key].name)));
  const keys = Object.values(OPERATIONS).filter(({ name }) => seen.delete(name));
  return keys.length > 0 &&
    h("div", { class: "device-keys" }, legend(keys.map((key) => ({ ...key, value: 1 }))));
}
