// A sortable table whose rows may open into further rows. Every table of figures is one.
import { fill, h, keepingFocus } from "page/dom.js";
import { figure } from "page/format.js";
import { entry } from "page/numbers.js";
import { placeKey } from "page/route.js";
import { columnTip } from "page/widgets/tip.js";

const ROWS_AT_ONCE = 64;

/**
 * @typedef {object} TreeRow
 * @property {string} id Tells it from its siblings.
 * @property {Values} values
 * @property {Record<string, Mark>} [marks]
 * @property {() => Record<string, Content>} [cells] What to show instead of some values.
 * @property {() => TreeRow[]} [children]
 * @property {boolean} [open]
 * @property {string} [class]
 */

/** @typedef {Column & {extra?: Content, class?: string, roomy?: boolean}} TreeColumn
 *   A roomy one shows on a wide screen only. */

/**
 * @typedef {object} TreeOptions
 * @property {string} name
 * @property {TreeColumn[]} columns
 * @property {TreeRow[]} rows
 * @property {number} [most] How many rows it shows at first.
 * @property {string} [about] Tells it from the view's other tables of that name.
 * @property {string | null} [sort] A column's key; after "-" for largest first.
 * @property {(sort: string | null) => void} [onSort] For a caller that keeps `sort` itself.
 */

/** What the reader did to each table, which outlasts the drawing of its view. Rows go by their paths.
 * @type {Map<string, {sort: string | null, opened: Map<string, boolean>, lengths: Map<string, number>}>} */
const memories = new Map();

// A cell's padding, in pixels.
const PADDING = 6;

const collator = new Intl.Collator("en", { numeric: true });

/** @param {TreeRow[]} rows @param {string | null | undefined} sort */
function sorted(rows, sort) {
  if (!sort) return rows;
  const [key, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  return rows.toSorted(({ values: { [key]: a } }, { values: { [key]: b } }) =>
    sign * (typeof a === "string" ? collator.compare(a, b ?? "") : (a || 0) - (b || 0)));
}

/** @param {TreeColumn} column */
const kindOf = (column) =>
  (column.class ?? (column.unit === "TEXT" ? "text" : "number")) + (column.roomy ? " roomy" : "");

/** @param {TreeRow} row @param {TreeColumn} column @returns {Content} */
function textOf({ values, marks }, { key, unit }) {
  if (unit === "TEXT" || values[key] === undefined) return values[key];
  const mark = marks?.[key];
  return mark?.text ?? (mark?.estimate && values[key] > 0 ? "~" : "") + figure(unit, values[key]);
}

/** @param {TreeRow} row @param {TreeColumn} column @param {Content} content */
function cell(row, column, content) {
  const [value, flag] = [row.values[column.key], row.marks?.[column.key]?.flag || null];
  const isNothing = !value && column.unit !== "ID";
  return h("td", { class: `${kindOf(column)}${flag ? " flagged" : isNothing ? " nothing" : ""}`,
    "data-key": column.key, "data-value": typeof value === "number" && value,
    tip: flag, tabindex: flag && 0 }, content);
}

/** Up and down move between the rows that open; right and left open and close them.
 * @param {HTMLElement} body @param {KeyboardEvent} event */
function navigate(body, event) {
  const toggles = [...body.querySelectorAll("button")];
  const at = toggles.findIndex((toggle) => toggle === event.target);
  if (at < 0 || !event.key.startsWith("Arrow") || event.altKey) return;
  event.preventDefault();
  const open = toggles[at].getAttribute("aria-expanded") === "true";
  if (event.key === (open ? "ArrowLeft" : "ArrowRight")) toggles[at].click();
  else toggles[at + (event.key === "ArrowDown" || event.key === "ArrowRight" ? 1 : -1)]?.focus();
}

/** The first column stays while the others scroll under it. A figure that it would cut reads as
 * another one, so the first column covers all of that figure's.
 * @param {HTMLElement} pane @param {HTMLElement} head */
function coverCutColumn(pane, head) {
  const [first, ...others] = [...head.children].filter((heading, at) => !at || !heading.matches(".text"))
    .map((heading) => heading.getBoundingClientRect());
  const cut = others.find(({ left, right }) => left + PADDING < first.right && right > first.right);
  pane.style.setProperty("--covered", `${cut ? cut.right - first.right : 0}px`);
}

/** @param {TreeOptions} options */
export function treeTable({ name, columns, rows, most = ROWS_AT_ONCE, about = "", sort, onSort }) {
  const memory = entry(memories, `${placeKey()} ${name} ${about}`,
    () => ({ sort: null, opened: new Map(), lengths: new Map() }));
  const { opened, lengths } = memory;
  if (!onSort) ({ sort } = memory);
  const head = h("tr");
  const body = h("tbody");
  const isTree = rows.some((row) => row.children);
  const pane = h("div", { class: "scrolls", "data-pane": `${name} ${about}`,
    onscroll: () => coverCutColumn(pane, head) },
  h("table", { "data-table": name, "aria-label": name }, h("thead", {}, head), body));
  /** @type {WeakMap<TreeRow, TreeRow[]>} */
  const known = new WeakMap();
  /** @param {() => void} change */
  const redrawing = (change) => () => {
    change();
    keepingFocus(draw, () => pane);
    coverCutColumn(pane, head);
  };

  /** @param {TreeColumn} column */
  function heading(column) {
    const { key, title, unit } = column;
    const turns = unit === "TEXT" ? [key, `-${key}`] : [`-${key}`, key];
    const onclick = redrawing(() => {
      sort = memory.sort = turns[turns.indexOf(sort ?? "") + 1] ?? null;
      onSort?.(sort);
    });
    return h("th", { class: kindOf(column), scope: "col", "data-key": key,
      "aria-sort": sort === key ? "ascending" : sort === `-${key}` && "descending" },
    title && h("button", { onclick, tip: columnTip(column), "data-focus": `${name} by ${key}` }, title),
    column.extra);
  }

  /** @param {TreeRow} row @param {string} path @param {number} depth @returns {Content} */
  function line(row, path, depth) {
    const open = Boolean(row.children && (opened.get(path) ?? row.open));
    const label = `${row.values[columns[0].key] ?? ""}`;
    const toggle = row.children
      ? h("button", { class: "toggle", "aria-expanded": `${open}`, "aria-label": `Open ${label}`,
        "data-focus": path, onclick: redrawing(() => opened.set(path, !open)) })
      : isTree && h("span", { class: "toggle" });
    if (open && !known.has(row)) known.set(row, row.children?.() ?? []);
    const cells = row.cells?.() ?? {};
    const [first, ...rest] = columns.map((column) => cells[column.key] ?? textOf(row, column));
    return [
      h("tr", { class: row.class, "data-depth": depth, "data-name": label },
        h("th", { scope: "row", style: `--depth: ${depth}` },
          h("div", {}, toggle, h("span", { class: "name", tip: label.length > 24 && label },
            typeof first === "string" ? h("span", { class: "plain" }, first) : first))),
        rest.map((content, at) => cell(row, columns[at + 1], content))),
      open && lines(known.get(row) ?? [], path, depth + 1),
    ];
  }

  /** @param {TreeRow[]} siblings @param {string} path @param {number} depth @returns {Content} */
  function lines(siblings, path, depth) {
    const length = lengths.get(path) ?? (depth ? ROWS_AT_ONCE / 4 : most);
    const more = redrawing(() => lengths.set(path, 4 * length));
    return [
      sorted(siblings, sort).slice(0, length).map((row) => line(row, `${path}/${row.id}`, depth)),
      siblings.length > length &&
        h("tr", {}, h("th", { colspan: columns.length, style: `--depth: ${depth + 1.25}` },
          h("button", { class: "more", onclick: more, "data-focus": `${path} more` },
            `${figure("COUNT", siblings.length - length)} more`))),
    ];
  }

  function draw() {
    fill(head, columns.map(heading));
    fill(body, lines(rows, name, 0));
  }

  draw();
  body.addEventListener("keydown", (event) => navigate(body, event));
  return pane;
}
