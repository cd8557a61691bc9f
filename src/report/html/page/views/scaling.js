// Speed-up over thread counts, and the time that was lost to each cause.
import { card, h, note, percent, prose, svg } from "page/dom.js";
import { counted, figure, instant, number, seconds, share } from "page/format.js";
import { largest, sum } from "page/numbers.js";
import { index } from "page/report.js";
import { go, positionIn } from "page/route.js";
import { findingList } from "page/views/findings.js";
import { legend, swatch } from "page/widgets/bars.js";
import { axisTo, barTicks, chart, pillar } from "page/widgets/charts.js";
import { menu } from "page/widgets/controls.js";
import { tipText } from "page/widgets/tip.js";
import { treeTable } from "page/widgets/tree_table.js";

// A cause has the colour of the state in which its time is spent.
/** @type {Record<string, string>} */
const COLOURS = { serial: "idle", imbalance: "imbalance", locks: "lock", overhead: "scheduling",
  preemption: "preempted", mpi: "mpi", inflation: "asleep" };

/** @param {ScalingPoint[]} points */
function speedUpChart(points) {
  const [base, last] = [points[0], points[points.length - 1]];
  const ideal = last.threads / base.threads;
  const y = axisTo(largest([ideal, ...points.map(({ speed_up }) => speed_up)]), (n) => `${n}×`);
  const across = (/** @type {number} */ threads) =>
    0.04 + (0.92 * (threads - base.threads)) / (last.threads - base.threads);
  const line = (/** @type {string} */ kind, /** @type {number[][]} */ corners) =>
    svg("polyline", { class: kind, points: corners.map(([threads, speedUp]) =>
      `${across(threads)},${1 - (speedUp || 0) / y.top}`).join(" ") });
  const x = points.map(({ threads }) => ({ at: across(threads), text: `${threads}` }))
    .filter(({ at }, i, all) => !i || at - all[i - 1].at > 0.035);
  return [
    chart({ label: "Speed-up", x, y: y.ticks, caption: "threads" },
      svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
        line("ideal", [[base.threads, 1], [last.threads, ideal]]),
        line("measured", points.map(({ threads, speed_up }) => [threads, speed_up]))),
      points.map((point) => h("i", { class: "dot",
        style: `left: ${percent(across(point.threads))}; bottom: ${percent(point.speed_up / y.top)}`,
        tip: tipText(counted(point.threads, "thread"),
          `${number(point.speed_up)}× in ${seconds(point.elapsed_s)}`,
          `efficiency ${share(point.efficiency)}`) }))),
    h("ul", { class: "legend" }, h("li", {}, swatch("work"), "measured"),
      h("li", {}, h("i", { class: "dashes" }), "ideal")),
  ];
}

/** @param {Scaling} scaling @param {ScalingPoint[]} points */
function lossChart({ causes }, points) {
  const stacks = points.map(({ threads, lost_s }) => [
    { name: "ideal time", colour: "work", meaning: "the first count’s time, shared perfectly",
      value: (points[0].elapsed_s * points[0].threads) / threads },
    ...causes.map(({ key, title, meaning }, cause) =>
      ({ name: title, colour: COLOURS[key], meaning, value: lost_s[cause] })),
  ]);
  const y = axisTo(largest(points.map(({ elapsed_s }) => elapsed_s)), instant);
  const x = barTicks(points.map(({ threads }) => threads));
  return [
    chart({ label: "Elapsed time by cause", x, y: y.ticks, caption: "threads" },
      stacks.map((pieces, at) => {
        // What causes give back shrinks the other pieces, so that the bar is the elapsed time.
        const scale = points[at].elapsed_s / sum(pieces.map(({ value }) => Math.max(value, 0))) / y.top;
        return pillar((at + 0.2) / points.length, (at + 0.8) / points.length,
          { tip: () => tipText(counted(points[at].threads, "thread"), ...pieces.map((piece) =>
            Math.abs(piece.value) > 0.002 * points[at].elapsed_s &&
              [swatch(piece.colour), `${piece.name} ${seconds(piece.value)}`])) },
          pieces.map(({ value, colour }) => ({ colour, height: value > 0.002 * y.top ? value * scale : 0 })));
      })),
    legend(stacks[0].map((piece, i) => ({ ...piece, value: largest(stacks.map((own) => own[i].value)) }))),
  ];
}

/** @param {Scaling} scaling @param {ScalingPoint[]} points */
function pointTable({ causes }, points) {
  const columns = [
    { key: "threads", title: "Threads", unit: "COUNT" },
    { key: "runs", title: "runs", unit: "COUNT", description: "the median one stands for them all" },
    { key: "elapsed_s", title: "elapsed", unit: "SECONDS" },
    { key: "speed_up", title: "speed-up", unit: "NUMBER", formula: "first elapsed ÷ this elapsed" },
    { key: "efficiency", title: "efficiency", unit: "SHARE", formula: "speed-up ÷ ideal speed-up" },
    ...causes.filter((_, cause) => points.some(({ lost_s }) => lost_s[cause])).map(
      ({ key, title, meaning }) => ({ key, title, unit: "SECONDS_CHANGE", description: meaning })),
  ];
  const rows = points.map((point) => ({ id: `${point.threads}`,
    values: { ...point, ...Object.fromEntries(causes.map(({ key }, at) => [key, point.lost_s[at]])) },
    cells: () => ({ threads: [figure("COUNT", point.threads),
      point.sharesCores && h("span", { class: "kind" }, "more than cores")] }) }));
  return treeTable({ name: "scaling", columns, rows });
}

/** @param {Slice} slice */
export function scalingView({ run }) {
  const { scaling } = index;
  if (!scaling) return null;
  const curves = scaling.curves.filter(({ points }) => points.length > 1);
  const chosen = positionIn("curve", curves);
  const { points } = curves[chosen];
  return [
    card("Scaling", menu("Of", curves.map(({ name }) => name), chosen, (curve) => go({ curve })),
      h("p", { class: "lead" }, prose(scaling.verdict.join(" "))),
      scaling.cautions.map((text) => note(prose(text))),
      h("div", { class: "halves tall" },
        h("div", {}, h("h3", {}, "Speed-up"), speedUpChart(points)),
        h("div", {}, h("h3", {}, "Elapsed time, and what was lost"), lossChart(scaling, points))),
      pointTable(scaling, points)),
    card("Findings", "at the largest thread count", findingList(run.code, scaling.findings)),
  ];
}
