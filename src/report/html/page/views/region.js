// One parallel region: its threads, its constructs and its instances.
import { card, empty, fill, h, note } from "page/dom.js";
import { counted, figure, instant, seconds, sentence, share } from "page/format.js";
import { CLASSES, classOf, limitsOf, setLimits } from "page/model/durations.js";
import { timeOf } from "page/model/facts.js";
import { constructsTable, insideRegion, meanAccount, regionAccount, regionsTable, timeOfRow }
  from "page/model/figures.js";
import { unnarrowed, whyEmpty } from "page/model/slice.js";
import { largest, sum } from "page/numbers.js";
import { WORK } from "page/report.js";
import { go, linkTo, parameter, positionIn } from "page/route.js";
import { callersCard } from "page/views/callers.js";
import { findingList } from "page/views/findings.js";
import { gridTable } from "page/views/grid.js";
import { instanceAddress } from "page/views/timeline_marks.js";
import { largeBar, partPieces, stackedBar, statePieces, swatch, tiles } from "page/widgets/bars.js";
import { axisTo, barTicks, chart, durationChart, durationScale, pillar } from "page/widgets/charts.js";
import { menu, slider, toolbar } from "page/widgets/controls.js";
import { placeName, sourceLink } from "page/widgets/links.js";
import { BAR, columnOf, modelTable, readableColumns } from "page/widgets/table.js";
import { columnTip, tipText } from "page/widgets/tip.js";

// A larger team stands upright, so that all of it can be seen at once.
const LYING_BARS_MOST = 12;

/** @param {Slice} slice @param {Table} table @param {number} region */
function regionTiles(slice, table, region) {
  const scope = slice.narrowed ? ` ${unnarrowed(slice)}` : "";
  const { values, marks } = table.rows[region];
  const tile = (/** @type {string} */ key, /** @type {string} */ title, detail = "") => {
    const column = columnOf(table, key);
    return { key, title, detail, value: values[key], tip: columnTip(column),
      text: marks[key]?.text ?? figure(column.unit, values[key]) };
  };
  return tiles([
    tile("elapsed_s", "Elapsed", values.level > 1 ? "nested" :
      `${share(values.run_share)} of the ${slice.range ? "range" : "run"}`),
    tile("potential_gain_s", "Potential gain",
      `${share(values.potential_gain_s / values.elapsed_s)} of elapsed`),
    tile("instances", "Instances", values.instances > 1
      ? `each ${seconds(values.shortest_s)} to ${seconds(values.longest_s)}${scope}` : ""),
    tile("team_size", "Team", scope ? `threads at most,${scope}` : "threads"),
  ]);
}

/** @param {Slice} slice @param {number} region */
function workByThread(slice, region) {
  const team = [...insideRegion(slice, region, "position")]
    .sort(([a], [b]) => a - b)
    .map(([position, group]) => {
      const account = meanAccount(slice, group);
      return { position, time: timeOf(account), pieces: partPieces(account) };
    });
  if (!team.length) return note(whyEmpty(slice, "No thread’s time in this region could be followed."));
  const scale = largest(team.map(({ time }) => sum(time)));
  if (team.length <= LYING_BARS_MOST)
    return h("div", { class: "team" }, team.map(({ position, time, pieces }) => [
      h("span", {}, `thread ${position}`), h("div", {}, stackedBar(pieces, { scale })),
      h("b", { "data-value": time[WORK] }, seconds(time[WORK]))]));
  const y = axisTo(scale, instant);
  const x = barTicks(team.map(({ position }) => position));
  return chart({ label: "Work by thread", x, y: y.ticks, caption: "thread number" },
    team.map(({ position, time, pieces }, at) =>
      pillar(at / team.length, (at + 1) / team.length,
        { tip: () => tipText(`thread ${position}`, `work ${seconds(time[WORK])}`) },
        pieces.map(({ value, colour }) =>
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
    fill(grid, gridTable(slice, ["duration", "function"], region));
    limits.forEach((value, at) => sliders[at].show(Math.log10(value), seconds(value)));
  }
  draw();
  const link = h("a", linkTo("grid", { region, group: "region,duration,function" }), "Open in the grid");
  return card("Instances by duration",
    [slice.ranks.length > 1 && h("span", {}, "of all ranks"),
      slice.narrowed && `the histogram is ${unnarrowed(slice)}`, link],
    picture,
    h("div", { class: "sliders" }, sliders.map(({ element }) => element),
      h("button", { class: "button", onclick: () => moved(null) }, "Reset")),
    grid);
}

/** @param {Run} run @param {number} region */
function slowest(run, region) {
  const table = run.regions.details[region].slowest;
  const columns = readableColumns(table).filter(({ key }) => key !== "owner");
  return modelTable("slowest", { ...table, rows: table.rows.map((row, key) => ({ ...row, key })) },
    { columns, cells: ({ key = 0, values }) => ({ began_s:
      h("a", linkTo("timeline", instanceAddress(run, region, key)), seconds(values.began_s)) }) });
}

/** @param {Slice} slice */
export function regionView(slice) {
  const { code, regions: { details }, findings } = slice.run;
  const table = regionsTable(slice);
  if (!details.length) return card(null, null, empty("No regions", table.notes[0]));
  // A link from another run knows a region only by its name.
  const named = details.findIndex(({ title }) => title === parameter("named"));
  const region = positionIn("region", details, Math.max(named, 0));
  const { place, callers, span, constructs: { rows: inside } } = details[region];
  const names = table.rows.map(({ values }) => `${values.shown} · ${seconds(values.elapsed_s)}`);
  const own = findings.rows.filter(({ id, place: { file, line } }) => id !== "oversubscription" &&
    inside.some(({ values }) => file && values.file === file && values.line === line));
  const caller = callers.rows.length === 1 ? callers.rows[0].values : null;
  return [
    card(null, null,
      toolbar(menu("Region", names, region, (at) => go({ region: at, named: null })),
        h("div", { class: "aside" }, slice.ranks.length > 1 && "mean of ranks",
          caller &&
            h("span", {}, "called from ", sourceLink(code, caller.file, caller.line, placeName(caller.shown))),
          place.line > 0 && sourceLink(code, place.file, place.line, "Source"),
          h("a", linkTo("grid", { region, group: "region,function" }), "Functions"))),
      regionTiles(slice, table, region),
      h("div", { class: "where-time" }, largeBar(partPieces(regionAccount(slice, region))))),
    callersCard(slice, region),
    h("div", { class: "halves leaning" },
      card("Work by thread", "the others wait for the one with most", workByThread(slice, region)),
      details[region].slowest.rows.length > 1 &&
        card("Slowest instances", unnarrowed(slice), slowest(slice.run, region))),
    own.length > 0 && card("Findings", unnarrowed(slice),
      findingList(slice, { ...findings, rows: own, caveat: "" }, table.rows[region].values.potential_gain_s)),
    card("Loops, barriers and locks", "thread time", constructs(slice, region)),
    instances(slice, region),
    span && span.rows.length > 0 && card("The longest chain of tasks", unnarrowed(slice),
      modelTable("span", span, { code, columns: readableColumns(span).slice(1) })),
  ];
}
