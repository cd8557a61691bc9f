// Locks and tasks.
import { card, empty, h, note } from "page/dom.js";
import { ranges, share } from "page/format.js";
import { callsTable } from "page/model/figures.js";
import { unnarrowed, whyEmpty } from "page/model/slice.js";
import { largest, sum } from "page/numbers.js";
import { linkTo } from "page/route.js";
import { legend, meter, stackedBar } from "page/widgets/bars.js";
import { durationChart } from "page/widgets/charts.js";
import { placeName, sourceLink } from "page/widgets/links.js";
import { BAR, modelTable, readableColumns } from "page/widgets/table.js";

const CHARTS_MOST = 6;
const WAITERS_MOST = 4;
const LEAST_WAITER_SHARE = 0.02;

/** A table with a bar of some of its columns, on one scale.
 * @param {string} name @param {Table} table @param {Code} code
 * @param {{name: string, key: string, colour: string}[]} parts
 * @param {(row: Row) => Record<string, Content>} [cells] */
export function tableWithBars(name, table, code, parts, cells) {
  const scale = largest(table.rows.map(({ values }) => sum(parts.map(({ key }) => values[key]))));
  const extra = legend(parts.map((part) => ({ ...part, value: 1 })));
  return modelTable(name, table, { code, columns: [...readableColumns(table), { ...BAR, extra }],
    cells: (row) => ({ ...cells?.(row),
      bar: stackedBar(parts.map((part) => ({ ...part, value: row.values[part.key] })), { scale }) }) });
}

/** @param {Run} run @param {number} lock */
function lockLink({ calls, code }, lock) {
  const { file, line, name } = calls.locks.rows[lock].values;
  return sourceLink(code, file, line, placeName(name));
}

/** Who waited while the lock was held from one place, and what the holder did meanwhile.
 * @param {Run} run @param {number} lock @param {number} mostBlame */
function holding(run, lock, mostBlame) {
  const { holders, waiters } = run.calls;
  const own = waiters.filter((waiter) => waiter.held === lock && waiter.share >= LEAST_WAITER_SHARE);
  const columns = readableColumns(holders).filter(({ key }) => key !== "owner");
  return h("div", { class: "holding" },
    h("h3", {}, "Held from ", lockLink(run, lock)),
    h("ul", { class: "waiters" }, own.slice(0, WAITERS_MOST).map(({ waited, threads, share: part }) =>
      h("li", { "data-waited": run.calls.locks.rows[waited].values.line },
        `It kept thread${threads.length > 1 ? "s" : ""} ${ranges(threads)} waiting at `,
        waited === lock ? "the same place" : lockLink(run, waited),
        own.length > 1 && ` (${share(part)})`, "."))),
    modelTable(`holders ${lock}`, { ...holders, rows: holders.rows.filter(({ key }) => key === lock) }, {
      columns: [...columns, BAR],
      cells: ({ values }) => ({ bar: meter(values.lock_blame_s / mostBlame, "lock"),
        function: h("a", linkTo("code", { by: "lock-blame", find: values.function }), values.function) }) }));
}

/** @param {Slice} slice */
export function locksView(slice) {
  const { calls, code } = slice.run;
  const locks = callsTable(slice, "locks");
  if (!locks.rows.length) return card(null, null, empty("No locks", whyEmpty(slice, locks.notes[0])));
  const blame = h("a", linkTo("code", { by: "lock-blame" }), "Stacks by lock blame");
  const mostBlame = largest(calls.holders.rows.map(({ values }) => values.lock_blame_s));
  const held = [...new Set(calls.holders.rows.toSorted((a, b) => b.values.lock_blame_s - a.values.lock_blame_s)
    .map(({ key = 0 }) => key))];
  return [
    card("Locks and critical sections", "by where they are taken",
      tableWithBars("locks", locks, code, [
        { name: "hold", key: "hold_s", colour: "work" },
        { name: "wait", key: "wait_s", colour: "lock" }])),
    card("Who held them while others waited", [unnarrowed(slice), held.length > 0 && blame],
      held.map((lock) => holding(slice.run, lock, mostBlame)),
      note(held.length
        ? "The waiters are those that were sampled at a lock of the same kind at that time."
        : "No sample fell in code that held a lock while another thread waited for it.")),
  ];
}

/** @param {Run} run */
const spanParts = ({ regions, code }) => regions.details.flatMap(({ title, span }, region) => (span?.rows.length
  ? h("div", {}, h("h3", {}, "The longest chain in ", h("a", linkTo("region", { region }), placeName(title))),
    modelTable(`span ${region}`, span, { code, columns: [...readableColumns(span).slice(1), BAR],
      cells: ({ values }) => ({ bar: meter(values.share) }) }))
  : []));

/** @param {Slice} slice */
export function tasksView(slice) {
  const { calls: { tasks, sizes, spans }, code } = slice.run;
  const shown = callsTable(slice, "tasks");
  if (!shown.rows.length) return card(null, null, empty("No tasks", whyEmpty(slice, tasks.notes[0])));
  const charts = sizes.slice(0, CHARTS_MOST).flatMap((buckets, at) => buckets.length
    ? [h("div", {}, h("h3", {}, placeName(tasks.rows[at].values.name)),
      durationChart(buckets, "task", () => "work"))]
    : []);
  return [
    card("Tasks", "by construct", tableWithBars("tasks", shown, code, [
      { name: "work", key: "work_s", colour: "work" },
      { name: "tasking", key: "tasking_s", colour: "tasking" }])),
    charts.length > 0 && card("Sizes", unnarrowed(slice), h("div", { class: "halves" }, charts)),
    card("Work and span", unnarrowed(slice), spans.rows.length
      ? [modelTable("spans", spans, { code }), spanParts(slice.run)]
      : empty("The span was not followed",
        "`ompscope record --span` adds the longest chain of tasks, and the speed-up it allows.")),
  ];
}
