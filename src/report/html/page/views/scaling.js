// Speed-up over thread counts, and the time that was lost to each cause.
import { card, h, note, percent, prose, svg } from "page/dom.js";
import { counted, figure, instant, number, seconds, share } from "page/format.js";
import { largest, sum } from "page/numbers.js";
import { index } from "page/report.js";
import { go, linkHere, parameter, positionIn } from "page/route.js";
import { findingList } from "page/views/findings.js";
import { legend, swatch } from "page/widgets/bars.js";
import { axisTo, barTicks, chart, pillar } from "page/widgets/charts.js";
import { menu } from "page/widgets/controls.js";
import { placeName, sourceLink } from "page/widgets/links.js";
import { modelTable, readableColumns } from "page/widgets/table.js";
import { tipText } from "page/widgets/tip.js";
import { treeTable } from "page/widgets/tree_table.js";

const REGIONS_MOST = 8;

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
const pointColumns = ({ causes }, points) => [
  { key: "elapsed_s", title: "elapsed", unit: "SECONDS" },
  { key: "speed_up", title: "speed-up", unit: "NUMBER", formula: "first elapsed ÷ this elapsed" },
  { key: "efficiency", title: "efficiency", unit: "SHARE", formula: "speed-up ÷ ideal speed-up" },
  ...causes.filter((_, cause) => points.some(({ lost_s }) => lost_s[cause])).map(
    ({ key, title, meaning }) => ({ key, title, unit: "SECONDS_CHANGE", description: meaning })),
];

/** @param {Scaling} scaling @param {ScalingPoint} point */
const pointValues = ({ causes }, point) =>
  ({ ...point, ...Object.fromEntries(causes.map(({ key }, at) => [key, point.lost_s[at]])) });

/** @param {Scaling} scaling @param {ScalingPoint[]} points */
function pointTable(scaling, points) {
  const columns = [
    { key: "threads", title: "Threads", unit: "COUNT" },
    { key: "runs", title: "runs", unit: "COUNT", description: "the median one stands for them all" },
    ...pointColumns(scaling, points),
  ];
  const rows = points.map((point) => ({ id: `${point.threads}`, values: pointValues(scaling, point),
    cells: () => ({ threads: [figure("COUNT", point.threads),
      point.sharesCores && h("span", { class: "kind" }, "more than cores")] }) }));
  return treeTable({ name: "scaling", columns, rows });
}

/** @param {Scaling} scaling @param {ScalingCurve[]} curves @param {number} chosen */
function regionTable(scaling, curves, chosen) {
  const widest = curves.map(({ points }) => points[points.length - 1]);
  const columns = [
    { key: "name", title: "Region", unit: "TEXT" },
    { key: "best", title: "best count", unit: "COUNT",
      description: "the fewest threads within 2% of the fastest" },
    { key: "threads", title: "threads", unit: "COUNT",
      description: "the largest count, which the other figures are of" },
    ...pointColumns(scaling, widest.slice(1)),
  ];
  const rows = curves.map(({ place: { name }, bestThreads }, curve) => ({ id: `${curve}`,
    class: curve === chosen ? "strong" : undefined,
    values: { ...pointValues(scaling, widest[curve]), name, best: bestThreads },
    cells: () =>
      ({ name: h("a", { ...linkHere({ curve }), "data-focus": `curve ${curve}` }, placeName(name)) }) }));
  return treeTable({ name: "scaling regions", columns, rows: rows.slice(1), most: REGIONS_MOST });
}

/** @param {Code} code @param {ScalingCurve} curve */
function regionVerdict(code, { place, points, bestThreads }) {
  const best = points.find(({ threads }) => threads === bestThreads) ?? points[0];
  return ["The best count for ", sourceLink(code, place.file, place.line, placeName(place.name)),
    best === points[0]
      ? ` is ${best.threads}: more threads do not help it.`
      : ` is ${best.threads}, at ${number(best.speed_up)}× the speed of ${points[0].threads}.`];
}

/** @param {Slice} slice */
export function scalingView(slice) {
  const { scaling } = index;
  if (!scaling) return null;
  const { code, overview } = slice.run;
  const curves = scaling.curves.filter(({ points }) => points.length > 1);
  const chosen = positionIn("curve", curves);
  const { points } = curves[chosen];
  const names = curves.map(({ place }, curve) => (curve ? place.name : "the whole program"));
  return [
    card("Scaling", menu("Of", names, chosen, (curve) => go({ curve })),
      h("p", { class: parameter("curve") ? "lead target" : "lead" },
        chosen ? regionVerdict(code, curves[chosen]) : prose(scaling.verdict.join(" "))),
      overview.document.headlines.length > 0 && note("Scaling is of the whole runs, whatever the filter."),
      scaling.cautions.map((text) => note(prose(text))),
      h("div", { class: "halves tall" },
        h("div", {}, h("h3", {}, "Speed-up"), speedUpChart(points)),
        h("div", {}, h("h3", {}, "Elapsed time, and what was lost"), lossChart(scaling, points))),
      pointTable(scaling, points)),
    curves.length > 1 && card("Regions", "choose one for its curves", regionTable(scaling, curves, chosen)),
    card("Work that inflates", "CPU time in regions that grows with the thread count",
      modelTable("inflation", scaling.functions, { code, none: "No function’s CPU time grows notably.",
        columns: readableColumns(scaling.functions).map((column, at) =>
          (at ? column : { ...column, title: "Function" })) })),
    card("Findings", "of the whole program, at the largest thread count",
      findingList({ ...slice, narrowed: false }, scaling.findings)),
  ];
}
