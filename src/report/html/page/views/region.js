// One parallel region: its threads, its constructs and its instances.
import { card, empty, fill, h } from "page/dom.js";
import { counted, figure, instant, seconds, sentence, share } from "page/format.js";
import { CLASSES, classOf, limitsOf, setLimits } from "page/model/durations.js";
import { timeOf } from "page/model/facts.js";
import { callersTable, constructsTable, insideRegion, regionsTable, timeOfRow, workOfRow }
  from "page/model/figures.js";
import { largest, sum } from "page/numbers.js";
import { WORK } from "page/report.js";
import { go, linkTo, positionIn } from "page/route.js";
import { findingList } from "page/views/findings.js";
import { gridTable } from "page/views/grid.js";
import { largeBar, partPieces, stackedBar, statePieces, swatch, tiles } from "page/widgets/bars.js";
import { axisTo, barTicks, chart, durationChart, durationScale, pillar } from "page/widgets/charts.js";
import { menu, slider, toolbar } from "page/widgets/controls.js";
import { sourceLink } from "page/widgets/links.js";
import { BAR, columnOf, modelTable, readableColumns } from "page/widgets/table.js";
import { columnTip, tipText } from "page/widgets/tip.js";

// A larger team stands upright, so that all of it can be seen at once.
const LYING_BARS_MOST = 12;

/** @param {Run} run */
const hasRanks = (run) => run.timeline.ranks.length > 1;

/** @param {Table} table @param {number} region */
function regionTiles(table, region) {
  const { values, marks } = table.rows[region];
  const tile = (/** @type {string} */ key, /** @type {string} */ title, detail = "") => {
    const column = columnOf(table, key);
    return { key, title, detail, value: values[key], tip: columnTip(column),
      text: marks[key]?.text ?? figure(column.unit, values[key]) };
  };
  return tiles([
    tile("elapsed_s", "Elapsed", values.level > 1 ? "nested" : `${share(values.run_share)} of the run`),
    tile("potential_gain_s", "Potential gain",
      `${share(values.potential_gain_s / values.elapsed_s)} of elapsed`),
    tile("instances", "Instances", values.instances > 1
      ? `${seconds(values.shortest_s)} to ${seconds(values.longest_s)}` : ""),
    tile("team_size", "Team", "threads"),
  ]);
}

/** @param {Slice} slice @param {number} region */
function workByThread(slice, region) {
  const team = [...insideRegion(slice, region, "position")]
    .sort(([a], [b]) => a - b)
    .map(([position, { account }]) =>
      ({ position, time: timeOf(account).map((time) => time * slice.run.regions.rankWeight) }));
  const scale = largest(team.map(({ time }) => sum(time)));
  if (team.length <= LYING_BARS_MOST)
    return h("div", { class: "team" }, team.map(({ position, time }) => [
      h("span", {}, `thread ${position}`), h("div", {}, stackedBar(statePieces(time), { scale })),
      h("b", { "data-value": time[WORK] }, seconds(time[WORK]))]));
  const y = axisTo(scale, instant);
  const x = barTicks(team.map(({ position }) => position));
  return chart({ label: "Work by thread", x, y: y.ticks, caption: "thread number" },
    team.map(({ position, time }, at) =>
      pillar(at / team.length, (at + 1) / team.length,
        { tip: () => tipText(`thread ${position}`, `work ${seconds(time[WORK])}`) },
        statePieces(time).map(({ value, colour }) =>
          ({ height: value > 0.002 * scale ? value / y.top : 0, colour })))));
}

/** @param {Slice} slice @param {number} region */
function constructs(slice, region) {
  const table = constructsTable(slice, region);
  const scale = largest(table.rows.map(({ values }) => sum(timeOfRow(values))));
  const [name, ...figures] = readableColumns(table);
  return modelTable("constructs", table, { code: slice.run.code,
    columns: [{ ...name, title: "Construct" }, ...figures, BAR],
    cells: ({ values }) => ({ bar: stackedBar(statePieces(timeOfRow(values)), { scale }) }) });
}

/** @param {Bucket[]} buckets @param {number[]} limits */
const classLegend = (buckets, limits) =>
  h("ul", { class: "legend" }, CLASSES.map((name, kind) => {
    const own = buckets.filter((bucket) => classOf(limits, bucket) === kind);
    const count = sum(own.map((bucket) => bucket.count));
    return h("li", { "data-name": name }, swatch(`class-${name}`), sentence(name),
      h("b", { "data-value": count }, counted(count, "instance")),
      count > 0 && h("span", {}, seconds(sum(own.map(({ total_s }) => total_s)))));
  }));

/** The histogram, and the grid that its sliders regroup. @param {Slice} slice @param {number} region */
function instances(slice, region) {
  const { run } = slice;
  const buckets = run.regions.details[region].durations;
  if (!(sum(buckets.map(({ count }) => count)) > 1)) return null;
  const { from, to } = durationScale(buckets);
  const [picture, grid] = [h("div"), h("div")];
  const opened = new Map();
  const moved = (/** @type {number[] | null} */ next) => {
    setLimits(region, next);
    draw();
  };
  const limit = (/** @type {number} */ at) => limitsOf(run, region)[at];
  const bounds = { min: from, max: to, step: (to - from) / 200 };
  const sliders = [
    slider("Fast below", bounds, (log) => moved([10 ** log, Math.max(limit(1), 10 ** log)])),
    slider("Slow above", bounds, (log) => moved([Math.min(limit(0), 10 ** log), 10 ** log])),
  ];
  function draw() {
    const limits = limitsOf(run, region);
    const colourOf = (/** @type {Bucket} */ bucket) => `class-${CLASSES[classOf(limits, bucket)]}`;
    fill(picture, durationChart(buckets, "instance", colourOf, limits), classLegend(buckets, limits));
    fill(grid, gridTable(slice, ["duration", "function"], { region, opened }));
    limits.forEach((value, at) => sliders[at].show(Math.log10(value), seconds(value)));
  }
  draw();
  const link = h("a", linkTo("grid", { region, group: "region,duration,function" }), "Open in the grid");
  return card("Instances by duration",
    [hasRanks(run) && h("span", {}, "of all ranks"), slice.range && "the histogram covers the whole run", link],
    picture,
    h("div", { class: "sliders" }, sliders.map(({ element }) => element),
      h("button", { class: "button", onclick: () => moved(null) }, "Reset")),
    grid);
}

/** @param {Slice} slice @param {Table} table */
function slowest({ run }, table) {
  const columns = readableColumns(table).filter(({ key }) => key !== "owner");
  const onTimeline = (/** @type {Values} */ { began_s, elapsed_s }) => {
    const room = Math.max(elapsed_s, 20 * run.timeline.threads[0].snapshot_s);
    return linkTo("timeline", { zoom: `${began_s - room},${began_s + elapsed_s + room}` });
  };
  return modelTable("slowest", table, { columns, cells: ({ values }) =>
    ({ began_s: h("a", onTimeline(values), seconds(values.began_s)) }) });
}

/** @param {Slice} slice */
export function regionView(slice) {
  const { code, regions: { details }, findings } = slice.run;
  const table = regionsTable(slice);
  if (!details.length) return card(null, null, empty("No regions", table.notes[0]));
  const region = positionIn("region", details);
  const { place, callers, span, constructs: { rows: inside } } = details[region];
  const names = table.rows.map(({ values }) => `${values.shown} · ${seconds(values.elapsed_s)}`);
  const own = findings.rows.filter(({ id, place: { file, line } }) => id !== "oversubscription" &&
    inside.some(({ values }) => file && values.file === file && values.line === line));
  return [
    card(null, null,
      toolbar(menu("Region", names, region, (at) => go({ region: at })),
        h("div", { class: "aside" }, hasRanks(slice.run) && "mean of ranks",
          place.line > 0 && sourceLink(code, place.file, place.line, "Source"),
          h("a", linkTo("grid", { region, group: "region,function" }), "Functions"))),
      regionTiles(table, region),
      h("div", { class: "where-time" },
        largeBar(partPieces(timeOfRow(table.rows[region].values), workOfRow(table.rows[region].values))))),
    h("div", { class: "halves leaning" },
      card("Work by thread", "the others wait for the one with most", workByThread(slice, region)),
      details[region].slowest.rows.length > 1 &&
        card("Slowest instances", slice.range && "of the whole run", slowest(slice, details[region].slowest))),
    own.length > 0 && card("Findings", slice.range && "for the whole run",
      findingList(code, { ...findings, rows: own, caveat: "" })),
    callers && card("Callers",
      h("a", linkTo("grid", { region, group: "region,caller,thread" }), "Open in the grid"),
      modelTable("callers", callersTable(slice, region, callers),
        { code, columns: readableColumns(callers).slice(1) })),
    card("Loops, barriers and locks", "thread time", constructs(slice, region)),
    instances(slice, region),
    span && span.rows.length > 0 && card("The longest chain of tasks", null,
      modelTable("span", span, { code, columns: readableColumns(span).slice(1) })),
  ];
}
