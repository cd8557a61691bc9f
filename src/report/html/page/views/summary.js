// The run at a glance.
import { card, empty, h } from "page/dom.js";
import { seconds, share } from "page/format.js";
import { valueOf } from "page/model/facts.js";
import { missingTime, regionAccount, regionsTable, teamAccount, teamTime, timingOf }
  from "page/model/figures.js";
import { unnarrowed, whyEmpty } from "page/model/slice.js";
import { bottomUp, flowOf } from "page/model/stacks.js";
import { sum } from "page/numbers.js";
import { index } from "page/report.js";
import { linkHere, linkTo } from "page/route.js";
import { trust } from "page/views/audit.js";
import { callerRows, elapsedBar } from "page/views/callers.js";
import { callColumns, callRow } from "page/views/code.js";
import { findingList } from "page/views/findings.js";
import { hottestLoops } from "page/views/loops.js";
import { provedFix } from "page/views/tuning.js";
import { usageCard } from "page/views/usage.js";
import { largeBar, partPieces, tiles } from "page/widgets/bars.js";
import { placeName } from "page/widgets/links.js";
import { BAR, columnOf, factList } from "page/widgets/table.js";
import { columnTip } from "page/widgets/tip.js";
import { treeTable } from "page/widgets/tree_table.js";

const ROWS_MOST = 5;
const FACTS_MOST = 7;
const NOTABLE_PREEMPTION = 0.1;

/** @param {Slice} slice */
function slowestTile({ run: { overview: { slowestRank, document } }, range }) {
  const { outside_mpi_s } =
    document.tables.ranks.rows.find(({ values }) => values.rank === slowestRank)?.values ?? {};
  return { key: "slowest_rank", title: "Slowest rank", value: outside_mpi_s > 0 ? slowestRank : null,
    text: h("a", linkHere({ rank: slowestRank }), `rank ${slowestRank}`),
    detail: `${seconds(outside_mpi_s)} outside MPI${range ? " in the whole run" : ""}`,
    tip: "It spends longest outside MPI. Choose it to narrow the page." };
}

/** @param {Slice} slice */
function headlineFigures(slice) {
  const values = timingOf(slice);
  const { timing } = slice.run.overview.document.tables;
  const tile = (/** @type {string} */ key, /** @type {string} */ title, detail = "") => ({
    key, title, value: values[key], tip: columnTip(columnOf(timing, key)),
    text: key === "useful_share" ? share(values[key]) : seconds(values[key]),
    detail: detail || `${share(values[key] / values.elapsed_s)} of elapsed` });
  const ranks = slice.ranks.length;
  const preempted = valueOf(index.vocabulary.preemptedWork, teamAccount(slice)) ?? 0;
  return tiles([
    tile("elapsed_s", "Elapsed", ranks > 1 ? `mean of ${ranks} ranks` : "wall time"),
    tile("serial_s", "Serial code"),
    tile("parallel_s", "In regions"),
    ...(values.parallel_s > 0
      ? [tile("potential_gain_s", "Potential gain", "with no waits or overhead in regions"),
        tile("useful_share", "Useful work", "of thread time was computing" +
          (preempted >= NOTABLE_PREEMPTION ? `, ${share(preempted)} of it preempted` : ""))]
      : []),
    ...(ranks > 1 ? [slowestTile(slice)] : []),
  ].filter(({ value }) => typeof value === "number"));
}

/** @param {Slice} slice */
function topRegions(slice) {
  const table = regionsTable(slice);
  const longest = table.rows.map((row, region) => ({ ...row, region }))
    .filter(({ values }) => values.elapsed_s > 0)
    .sort((a, b) => b.values.elapsed_s - a.values.elapsed_s).slice(0, ROWS_MOST);
  if (!longest.length)
    return card("Top regions", null, typeof timingOf(slice).parallel_s === "number"
      ? empty("No parallel region ran", whyEmpty(slice, "All the time shown here is serial code."))
      : empty("OpenMP could not be measured", "The audit says why."));
  const scale = longest[0].values.elapsed_s;
  const rows = longest.map(({ values, marks, region }) => ({ id: `${region}`, values, marks,
    cells: () => ({ shown: h("a", linkTo("grid", { region }), placeName(values.shown)),
      bar: elapsedBar(regionAccount(slice, region), values.elapsed_s / scale) }),
    children: slice.run.regions.details[region].callers.rows.length > 1
      ? () => callerRows(slice, region, scale)
      : undefined }));
  const columns = ["shown", "elapsed_s", "potential_gain_s"].map((key) => columnOf(table, key));
  return card("Top regions",
    [slice.ranks.length > 1 && "mean of ranks", h("a", linkTo("grid"), "All in the grid")],
    treeTable({ name: "top regions", columns: [...columns, BAR], rows }));
}

/** @param {Slice} slice */
function hotFunctions(slice) {
  const flow = flowOf(slice, slice.run.code.measures[0]);
  const calls = bottomUp(flow).filter(({ self }) => self > 0.005 * flow.whole).slice(0, ROWS_MOST);
  const rows = calls.map((call) => ({ ...callRow(flow, call, "self"), children: undefined }));
  const columns = callColumns(flow, "self").filter(({ key }) => !["total", "margin"].includes(key));
  return card("Hot functions",
    [slice.ranks.length > 1 && "all ranks together",
      h("a", linkTo("code", { by: null }), "Flame graph")],
    rows.length
      ? treeTable({ name: "hot functions", columns, rows })
      : empty("No samples", whyEmpty(slice, "Too little CPU time was used for a sample to fall.")));
}

/** All the thread time that efficiency is a share of, and its bar.
 * @param {Slice} slice @param {import("page/widgets/bars.js").Piece[]} pieces Of the teams' threads. */
export function threadTime(slice, pieces) {
  const missing = { name: "no thread", colour: "missing", value: Math.max(missingTime(slice) || 0, 0),
    meaning: "before a thread of the largest team began, or after it ended" };
  return { all: sum(teamTime(slice)) + missing.value, bar: largeBar([...pieces, missing]) };
}

/** @param {Slice} slice */
export function summaryView(slice) {
  const { run } = slice;
  const { parallel_s, potential_gain_s } = timingOf(slice);
  const { all, bar } = threadTime(slice, partPieces(teamAccount(slice)));
  return [
    card(null, null, headlineFigures(slice),
      all > 0 &&
        h("div", { class: "where-time" },
          h("h2", {}, "Where the threads’ time went", h("span", {}, `${seconds(all)} in all`)),
          bar)),
    provedFix(run),
    card("Findings", unnarrowed(slice),
      findingList(slice, run.findings, parallel_s > 0 ? potential_gain_s : null)),
    !run.findings.rows.length && hottestLoops(run, unnarrowed(slice)),
    h("div", { class: "halves" }, topRegions(slice), hotFunctions(slice)),
    usageCard(slice),
    h("div", { class: "halves" },
      card("Trust", [unnarrowed(slice), h("a", linkTo("audit"), "Audit")], trust(run)),
      card("Machine", unnarrowed(slice), factList(run.audit.machine, FACTS_MOST))),
  ];
}
