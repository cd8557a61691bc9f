// The frame of a chart, and the histogram of durations.
import { h, percent } from "page/dom.js";
import { counted, figure, instant, seconds, ticks } from "page/format.js";
import { largest } from "page/numbers.js";
import { paint } from "page/widgets/bars.js";
import { tipText } from "page/widgets/tip.js";

/** @typedef {{at: number, text: string}} Tick `at` is a share of the axis. */

/** An axis from 0 that reaches `most`. @param {number} most @param {(value: number) => string} text */
export function axisTo(most, text, whole = false) {
  const values = ticks(0, most || 1, whole ? Math.min(most, 4) || 1 : 4);
  if (values[values.length - 1] < most) values.push(values[values.length - 1] + (values[1] ?? most));
  const top = values[values.length - 1] || 1;
  return { top, ticks: values.map((value) => ({ at: value / top, text: text(value) })) };
}

/** Labels under bars of equal width, as many as have room. @param {number[]} labels */
export function barTicks(labels) {
  const every = 2 ** Math.max(Math.ceil(Math.log2(labels.length / 10)), 0);
  return labels.flatMap((label, i) =>
    i % every ? [] : [{ at: (i + 0.5) / labels.length, text: `${label}` }]);
}

/** @param {{label: string, x: Tick[], y: Tick[], caption: string}} axes @param {Content[]} marks */
export const chart = ({ label, x, y, caption }, ...marks) =>
  h("figure", { class: "chart", "aria-label": label },
    h("div", { class: x.some(({ at }, i) => at - x[i - 1]?.at < 0.2 && x[i].text.length > 3)
      ? "plot crowded" : "plot" },
      y.map(({ at, text }) =>
        h("div", { class: "rule", style: `bottom: ${percent(at)}` }, h("span", {}, text))),
      marks,
      x.map(({ at, text }) => h("span", { class: "tick", style: `left: ${percent(at)}` }, text))),
    h("figcaption", {}, caption));

/** A bar with the empty space above it, which answers the pointer too.
 * @param {number} from @param {number} to @param {Values} attributes
 * @param {{height: number, colour: string}[]} pieces From the bottom. */
export const pillar = (from, to, attributes, pieces) =>
  h("div", { class: "pillar", style: `left: ${percent(from)}; width: ${percent(to - from)}`,
    ...attributes },
  pieces.map(({ height, colour }) =>
    height > 0 && h("span", { style: `height: ${percent(height)}; ${paint(colour)}` })));

/** A logarithmic scale with room around the buckets. @param {Bucket[]} buckets */
export function durationScale(buckets) {
  const least = Math.log10(Math.max(buckets[0].from_s, buckets[0].to_s / 2));
  const most = Math.log10(buckets[buckets.length - 1].to_s);
  const room = Math.max(0.03 * (most - least), (0.7 - (most - least)) / 2);
  const [from, to] = [least - room, most + room];
  return { from, to, at: (/** @type {number} */ value) =>
    Math.max((Math.log10(value) - from) / (to - from), 0) };
}

/** @param {number} from @param {number} to Both are logarithms. */
function logarithmicTicks(from, to) {
  const factors = to - from > 2.2 ? [1] : to - from > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const values = [];
  for (let power = Math.floor(from); power <= to; power++)
    values.push(...factors.map((factor) => factor * 10 ** power));
  return values.filter((value) => value >= 10 ** from && value <= 10 ** to);
}

/**
 * @param {Bucket[]} buckets At least one. @param {string} noun
 * @param {(bucket: Bucket) => string} colourOf @param {number[]} [limits]
 */
export function durationChart(buckets, noun, colourOf, limits = []) {
  const { from, to, at } = durationScale(buckets);
  const y = axisTo(largest(buckets.map(({ count }) => count)), (n) => figure("COUNT", n), true);
  const x = logarithmicTicks(from, to).map((value) => ({ at: at(value), text: instant(value) }));
  return chart({ label: `${noun}s by duration`, x, y: y.ticks, caption: `duration of one ${noun}` },
    buckets.map((bucket) =>
      pillar(at(bucket.from_s), at(bucket.to_s),
        { tip: () => tipText(`${seconds(bucket.from_s)} to ${seconds(bucket.to_s)}`,
          `${counted(bucket.count, noun)}, ${seconds(bucket.total_s)} together`) },
        [{ height: bucket.count / y.top, colour: colourOf(bucket) }])),
    limits.map((limit) => h("div", { class: "limit", style: `left: ${percent(Math.min(at(limit), 1))}` })));
}
