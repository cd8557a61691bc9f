// The ranks of an MPI job. Each leads to the page narrowed to it.
import { card, empty, h, note, prose } from "page/dom.js";
import { linkTo } from "page/route.js";
import { tableWithBars } from "page/views/calls.js";
import { meter } from "page/widgets/bars.js";
import { BAR, modelTable, readableColumns } from "page/widgets/table.js";

// A narrow screen leaves these out, so that it has room for the time in MPI.
const LESSER = ["host", "threads", "serial_s", "parallel_s", "potential_gain_s"];

/** @param {Table} table @returns {Table} */
const forNarrowScreens = (table) =>
  ({ ...table, columns: table.columns.map((column) => ({ ...column, roomy: LESSER.includes(column.key) })) });

/** @param {Slice} slice */
function rankTable({ run, rank: chosen }) {
  const { document: { tables }, slowestRank } = run.overview;
  const isOneOfMany = (/** @type {Values} */ { rank }) => rank !== null && tables.ranks.rows.length > 1;
  const isSlowest = (/** @type {Values} */ values) => isOneOfMany(values) && values.rank === slowestRank;
  const rows = tables.ranks.rows.map((row) =>
    ({ ...row, class: row.values.rank === chosen?.rank ? "target" : isSlowest(row.values) ? "slowest" : "" }));
  return tableWithBars("ranks", forNarrowScreens({ ...tables.ranks, rows }), run.code,
    [{ name: "outside MPI", key: "outside_mpi_s", colour: "work" },
      { name: "MPI", key: "mpi_s", colour: "mpi" }],
    ({ values }) => ({ rank: isOneOfMany(values) && [
      h("a", linkTo("summary", { rank: values.rank }), `rank ${values.rank}`),
      isSlowest(values) && h("span", { class: "kind more" }, "slowest")] }));
}

/** @param {Table} table */
const popTable = (table) => modelTable("pop", table, {
  columns: [...readableColumns(table), BAR],
  cells: ({ values, depth = 0 }) => ({ bar: meter(values.value),
    name: h("span", { class: "plain", style: `padding-left: ${1.5 * depth}em` }, values.name) }),
});

/** @param {Slice} slice */
export function ranksView(slice) {
  const { overview: { document: { tables }, slowestRank }, calls, code, timeline } = slice.run;
  const isJob = timeline.ranks.length > 1;
  return [
    card("Ranks", isJob && "choose one to narrow the page to it",
      isJob && slowestRank !== null && h("p", { class: "lead" }, "The slowest is ",
        h("a", linkTo("summary", { rank: slowestRank }), `rank ${slowestRank}`),
        ": it spends longest outside MPI."),
      rankTable(slice)),
    tables.pop.rows.length > 0 &&
      card("POP’s efficiencies", "each is the product of those one level below it", popTable(tables.pop)),
    card("MPI calls", "by where they are made",
      calls.mpi.rows.length
        ? tableWithBars("MPI calls", calls.mpi, code, [{ name: "MPI", key: "time_s", colour: "mpi" }])
        : empty("No MPI call was seen", "The ranks ran side by side without one.")),
    card("Across the ranks", null, isJob
      ? modelTable("spread", forNarrowScreens(tables.spread))
      : tables.spread.notes.map((text) => note(prose(text)))),
  ];
}
