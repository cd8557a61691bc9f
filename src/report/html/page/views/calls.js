// Locks, tasks and MPI.
import { card, empty, h } from "page/dom.js";
import { callsTable } from "page/model/figures.js";
import { largest, sum } from "page/numbers.js";
import { linkTo } from "page/route.js";
import { legend, meter, stackedBar } from "page/widgets/bars.js";
import { durationChart } from "page/widgets/charts.js";
import { placeName, sourceLink } from "page/widgets/links.js";
import { BAR, modelTable, readableColumns } from "page/widgets/table.js";

const SIZE_CHARTS_MOST = 6;
// A narrow screen leaves these out, so that it has room for the time in MPI.
const LESSER_OF_RANKS = ["host", "threads", "serial_s", "parallel_s", "potential_gain_s"];

/** A table with a bar of some of its columns, on one scale.
 * @param {string} name @param {Table} table @param {Code} code
 * @param {{name: string, key: string, colour: string}[]} parts */
function tableWithBars(name, table, code, parts) {
  const scale = largest(table.rows.map(({ values }) => sum(parts.map(({ key }) => values[key]))));
  const extra = legend(parts.map((part) => ({ ...part, value: 1 })));
  return modelTable(name, table, { code, columns: [...readableColumns(table), { ...BAR, extra }],
    cells: ({ values }) =>
      ({ bar: stackedBar(parts.map((part) => ({ ...part, value: values[part.key] })), { scale }) }) });
}

/** @param {Slice} slice */
export function locksView(slice) {
  const { calls, code } = slice.run;
  if (!calls.locks.rows.length) return card(null, null, empty("No locks", calls.locks.notes[0]));
  const blame = h("a", linkTo("code", { by: "lock-blame" }), "Stacks by lock blame");
  const mostBlame = largest(calls.holders.rows.map(({ values }) => values.lock_blame_s));
  /** @param {string} name */
  function lockLink(name) {
    const { file, line } = calls.locks.rows.find(({ values }) => values.name === name)?.values ?? {};
    return sourceLink(code, file, line, placeName(name));
  }
  return [
    card("Locks and critical sections", "by where they are taken",
      tableWithBars("locks", callsTable(slice, "locks"), code, [
        { name: "hold", key: "hold_s", colour: "work" },
        { name: "wait", key: "wait_s", colour: "lock" }])),
    calls.holders.rows.length > 0 &&
      card("Who held them while others waited", [slice.range && "for the whole run", blame],
        modelTable("holders", calls.holders, {
          columns: [...readableColumns(calls.holders), BAR],
          cells: ({ values }) =>
            ({ owner: lockLink(values.lock), bar: meter(values.lock_blame_s / mostBlame, "lock") }) })),
  ];
}

/** @param {Slice} slice */
export function tasksView(slice) {
  const { calls: { tasks, sizes, spans }, code } = slice.run;
  if (!tasks.rows.length) return card(null, null, empty("No tasks", tasks.notes[0]));
  const whole = slice.range && "for the whole run";
  const charts = sizes.slice(0, SIZE_CHARTS_MOST).flatMap((buckets, at) => buckets.length
    ? [h("div", {}, h("h3", {}, placeName(tasks.rows[at].values.name)),
      durationChart(buckets, "task", () => "work"))]
    : []);
  return [
    card("Tasks", "by construct", tableWithBars("tasks", callsTable(slice, "tasks"), code, [
      { name: "work", key: "work_s", colour: "work" },
      { name: "tasking", key: "tasking_s", colour: "tasking" }])),
    charts.length > 0 && card("Sizes", whole, h("div", { class: "halves" }, charts)),
    card("Work and span", whole, spans.rows.length
      ? modelTable("spans", spans, { code })
      : empty("The span was not followed",
        "`ompscope record --span` adds the longest chain of tasks, and the speed-up it allows.")),
  ];
}

/** @param {Slice} slice */
export function ranksView({ run }) {
  const { tables } = run.overview.document;
  const [ranks, spread] = [tables.ranks, tables.spread].map((table) => ({ ...table,
    columns: table.columns.map((column) => ({ ...column, roomy: LESSER_OF_RANKS.includes(column.key) })) }));
  return [
    card("MPI calls", "by where they are made",
      run.calls.mpi.rows.length
        ? tableWithBars("MPI calls", run.calls.mpi, run.code,
          [{ name: "MPI", key: "time_s", colour: "mpi" }])
        : empty("No MPI call was seen", "The ranks ran side by side without one.")),
    card("Ranks", null, tableWithBars("ranks", ranks, run.code, [
      { name: "outside MPI", key: "outside_mpi_s", colour: "work" },
      { name: "MPI", key: "mpi_s", colour: "mpi" }])),
    spread.rows.length > 0 && card("Across the ranks", null, modelTable("spread", spread)),
  ];
}
