// A region split by who called it.
import { card, h } from "page/dom.js";
import { groupBy, valuesOf } from "page/model/facts.js";
import { callersTable, insideRegion, meanAccount } from "page/model/figures.js";
import { whyEmpty } from "page/model/slice.js";
import { largest, sum } from "page/numbers.js";
import { index } from "page/report.js";
import { linkTo } from "page/route.js";
import { partPieces, stackedBar } from "page/widgets/bars.js";
import { placeName, sourceLink } from "page/widgets/links.js";
import { BAR, columnOf, readableColumns } from "page/widgets/table.js";
import { treeTable } from "page/widgets/tree_table.js";

/** @typedef {import("page/widgets/tree_table.js").TreeRow} TreeRow */

const TIMES = ["time.work", "wait_s"].map((key) => columnOf(index.vocabulary.grid, key));

/** Where some thread time went, as a bar that takes a share of its cell.
 * @param {Float64Array} account @param {number} width */
export function elapsedBar(account, width) {
  const pieces = partPieces(account);
  return stackedBar(pieces, { scale: sum(pieces.map(({ value }) => value)) / width });
}

/** @param {Slice} slice @param {number[]} facts One caller's. @param {number} width @returns {TreeRow[]} */
const threadRows = (slice, facts, width) =>
  [...groupBy(slice.facts, slice.run.facts.by.position, facts)].sort(([a], [b]) => a - b)
    .map(([position, group]) => {
      const account = meanAccount(slice, group);
      return { id: `${position}`, values: { ...valuesOf(TIMES, account), shown: `thread ${position}` },
        cells: () => ({ bar: elapsedBar(account, width) }) };
    });

/** @param {Slice} slice @param {number} region @param {number} scale The elapsed time of a full bar.
 * @returns {TreeRow[]} */
export function callerRows(slice, region, scale, withThreads = false) {
  const groups = insideRegion(slice, region, "caller");
  return callersTable(slice, region).rows.flatMap(({ key = -1, values, marks }) => {
    const group = groups.get(key);
    if (!group) return [];
    const [account, width] = [meanAccount(slice, group), values.elapsed_s / scale];
    return { id: `${key}`, values: { ...values, ...valuesOf(TIMES, account) }, marks,
      cells: () => ({ shown: sourceLink(slice.run.code, values.file, values.line, placeName(values.shown)),
        bar: elapsedBar(account, width) }),
      children: withThreads ? () => threadRows(slice, group.rows, width) : undefined };
  });
}

/** @param {Slice} slice @param {number} region */
export function callersCard(slice, region) {
  const table = callersTable(slice, region);
  if (table.rows.length < 2) return null;
  const rows = callerRows(slice, region, largest(table.rows.map(({ values }) => values.elapsed_s)), true);
  const [, name, ...figures] = readableColumns(table);
  return card("By caller",
    h("a", linkTo("grid", { region, group: "region,caller,function" }), "Each caller’s functions"),
    rows.length
      ? treeTable({ name: "callers", about: `${region}`, rows,
        columns: [{ ...name, title: "Called from" }, ...figures,
          ...TIMES.map((column) => ({ ...column, roomy: true })), BAR] })
      : h("p", { class: "note" }, whyEmpty(slice, "")));
}
