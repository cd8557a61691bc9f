// The hot loops: where each stands on the roofline, what limits it, and what it reads and writes.
import { card, empty, h, note, prose } from "page/dom.js";
import { figure, fileName, share } from "page/format.js";
import { linkHere, linkTo, numbersIn } from "page/route.js";
import { roofline } from "page/views/roofline.js";
import { placeName, sourceLine, sourceLink } from "page/widgets/links.js";
import { columnOf, modelTable, readableColumns } from "page/widgets/table.js";
import { columnTip } from "page/widgets/tip.js";

const VERDICTS_MOST = 10;
const OPEN_MOST = 3;
const ACCESSES_MOST = 5;
const IN_SUMMARY_MOST = 3;
const FACTS = ["vector_bits", "trips", "iteration_s", "bytes_per_s", "flops_per_s"];
const LESSER_OF_ACCESSES = ["outer_stride_bytes", "element_bytes", "follows_share"];

/** @param {Table} table @param {Row} row */
const loopFacts = (table, { values, marks }) =>
  h("ul", { class: "legend" }, FACTS.filter((key) => marks[key]?.text || values[key] > 0).map((key) => {
    const column = columnOf(table, key);
    return h("li", { tip: columnTip(column) }, h("span", {}, column.title),
      h("b", {}, marks[key]?.text ?? figure(column.unit, values[key])));
  }));

/** @param {Run} run @param {number} loop @param {Content} [details] */
function verdictItem({ code, loops: { table } }, loop, details, isTarget = false) {
  const { values } = table.rows[loop];
  return h("li", { class: isTarget ? "finding target" : "finding", "data-limit": values.limit },
    h("div", { class: "gain plain" }, h("b", {}, share(values.share)), h("span", {}, "of CPU time")),
    h("div", {},
      h("p", { class: "place" }, h("span", { class: "numeral" }, `${loop + 1}`),
        h("span", { class: "kind" }, values.limit.replaceAll("_", " ")),
        sourceLink(code, values.file, values.line, placeName(values.shown))),
      h("p", {}, prose(values.verdict)),
      details));
}

/** For the summary of a run without findings. @param {Run} run @param {Content} scope */
export const hottestLoops = (run, scope) =>
  run.loops.table.rows.length > 0 &&
  card("Hot loops", [scope, h("a", linkTo("loops"), "Accesses and roofline")],
    h("ol", { class: "findings" },
      run.loops.table.rows.slice(0, IN_SUMMARY_MOST).map((_, loop) => verdictItem(run, loop))));

/** @param {Run} run @param {number} loop */
function accessTable({ code, loops }, loop) {
  const { accesses } = loops.details[loop];
  const columns = readableColumns(accesses).filter(({ key }) => !["loop", "reads"].includes(key))
    .map((column) => ({ ...column, roomy: LESSER_OF_ACCESSES.includes(column.key),
      ...(column.key === "writes" && { title: "access", class: "text", description: null }),
      ...(column.key === "stride_bytes" && { unit: "BYTES" }) }));
  return modelTable(`accesses ${loop}`, accesses, { columns, most: ACCESSES_MOST, cells: ({ values }) => ({
    variable: values.variable ? h("code", {}, values.variable) : "unnamed",
    writes: !values.writes ? "reads" : values.reads ? "updates" : "writes",
    line: values.line && sourceLink(code, values.file, values.line,
      values.file === loops.table.rows[loop].values.file
        ? `${values.line}`
        : `${fileName(values.file ?? "")}:${values.line}`),
  }) });
}

/** A roof has one rate or the other, so they share a column. @param {Table} roofs */
const roofTable = (roofs) => modelTable("roofs", roofs, {
  columns: [...readableColumns(roofs).filter(({ key }) => ["roof", "threads", "capacity_bytes"].includes(key)),
    { key: "bytes_per_s", title: "rate", unit: "BYTE_RATE", description: "the most that they reached" }],
  cells: ({ values }) => ({ bytes_per_s: values.flops_per_s ? figure("FLOP_RATE", values.flops_per_s) : null }),
});

/** @param {Slice} slice */
export function loopsView({ run }) {
  const { code, loops: { table, details, roofs } } = run;
  if (!table.rows.length) return card(null, null, empty("No loops", table.notes[0]));
  const [chosen] = numbersIn("loop", 1) ?? [];
  const items = table.rows.map((row, loop) => (loop < VERDICTS_MOST || loop === chosen) &&
    verdictItem(run, loop, [
      sourceLine(code, row.values.file, row.values.line),
      loopFacts(table, row),
      details[loop].accesses.rows.length > 0 &&
        h("details", { open: loop < OPEN_MOST || loop === chosen }, h("summary", {}, "Accesses"),
          accessTable(run, loop)),
    ], loop === chosen));
  const numbered = { ...table, rows: table.rows.map((row, key) => ({ ...row, key })) };
  return [
    h("div", { class: "halves leaning" },
      card("Roofline", "a loop near a roof is as fast as that part of the machine allows",
        roofline(run.loops, chosen)),
      roofs.rows.length > 0 && card("Roofs", "measured after the run", roofTable(roofs))),
    card("What limits each loop", "rates are of the whole team", h("ol", { class: "findings" }, items),
      table.rows.length > VERDICTS_MOST && note("Choose another loop by its number in the table below.")),
    card("All hot loops", null,
      modelTable("loops", numbered, { code,
        columns: readableColumns(table).filter(({ key }) => key !== "total_s"),
        cells: ({ key: loop = 0, values }) => ({
          shown: [h("a", { class: "numeral", ...linkHere({ loop }) }, `${loop + 1}`),
            sourceLink(code, values.file, values.line, placeName(values.shown))],
          limit: values.limit.replaceAll("_", " ") }) })),
  ];
}
