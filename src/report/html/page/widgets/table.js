// Shows a table of the model that the terminal's views print.
import { h, note, prose } from "page/dom.js";
import { meter } from "page/widgets/bars.js";
import { placeName, sourceLink } from "page/widgets/links.js";
import { treeTable } from "page/widgets/tree_table.js";

/** @typedef {import("page/widgets/tree_table.js").TreeColumn} TreeColumn */

/** A column for a picture. @type {TreeColumn} */
export const BAR = { key: "bar", title: null, unit: "TEXT", class: "bar" };

/** @param {Table} table @param {string} key */
export const columnOf = (table, key) => table.columns.filter((column) => column.key === key)[0];

/** @param {Table} table @returns {TreeColumn[]} */
export const readableColumns = ({ columns, rows }) =>
  columns
    .filter(({ key, hidden, ifAny }) => !hidden && (!ifAny || rows.some(({ values }) => values[key])))
    .map((column) => (column.bar ? { ...column, class: "bar" } : column));

/**
 * @param {string} name @param {Table} table
 * @param {{code?: Code, columns?: TreeColumn[], cells?: (row: Row) => Record<string, Content>,
 *   none?: string, most?: number}} [options]
 *   With `code`, a row's name leads to its line of the source. `none` says why there are no rows.
 */
export function modelTable(name, table, options = {}) {
  const { code, columns = readableColumns(table), cells, none, most } = options;
  /** @param {Row} row */
  function cellsOf(row) {
    const { values } = row;
    /** @type {Record<string, Content>} */
    const own = {};
    if (code && values.shown)
      own.shown = sourceLink(code, values.file, values.line, placeName(values.shown));
    for (const { key, bar } of columns) if (bar) own[key] = meter(values[key]);
    return { ...own, ...cells?.(row) };
  }
  const rows = table.rows.filter(({ minor }) => !minor).map((row, at) =>
    ({ ...row, id: `${at}`, class: row.class ?? (row.strong ? "strong" : undefined),
      cells: () => cellsOf(row) }));
  return [
    rows.length
      ? treeTable({ name, columns, rows, most })
      : (none || !table.notes.length) && note(prose(none ?? "The profile has nothing for this table.")),
    table.notes.map((text) => note(prose(text))),
  ];
}

/** A table of two columns, as names and values. @param {Table} table */
export function factList(table, most = Infinity) {
  const [name, value] = readableColumns(table).map(({ key }) => key);
  return h("dl", { class: "pairs" },
    table.rows.filter((row) => !row.minor).slice(0, most).map(({ values }) =>
      [h("dt", {}, values[name]), h("dd", {}, values[value])]));
}
