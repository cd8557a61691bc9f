// The hot loops, what limits each, and the machine's roofs.
import { card, empty, h, prose } from "page/dom.js";
import { share } from "page/format.js";
import { linkTo } from "page/route.js";
import { placeName, sourceLink } from "page/widgets/links.js";
import { modelTable, readableColumns } from "page/widgets/table.js";

const VERDICTS_MOST = 10;
const IN_SUMMARY_MOST = 3;

/** @param {Table} table @param {string} left */
const without = (table, left) => readableColumns(table).filter(({ key }) => key !== left);

/** @param {Code} code @param {Row} row @param {Content} [details] */
const verdictItem = (code, { values }, details) =>
  h("li", { class: "finding", "data-limit": values.limit },
    h("div", { class: "gain" }, h("b", {}, share(values.share)), h("span", {}, "of CPU time")),
    h("div", {},
      h("p", { class: "place" }, h("span", { class: "kind" }, values.limit.replaceAll("_", " ")),
        sourceLink(code, values.file, values.line, placeName(values.shown))),
      h("p", {}, prose(values.verdict)),
      details));

/** For the summary of a run without findings. @param {Run} run */
export const hottestLoops = ({ code, loops: { table } }) =>
  table.rows.length > 0 &&
  card("Hot loops", h("a", linkTo("loops"), "Accesses and roofs"),
    h("ol", { class: "findings" },
      table.rows.slice(0, IN_SUMMARY_MOST).map((row) => verdictItem(code, row))));

/** @param {Slice} slice */
export function loopsView({ run: { code, loops: { table, accesses, roofs } } }) {
  if (!table.rows.length) return card(null, null, empty("No loops", table.notes[0]));
  const columns = without(accesses, "loop");
  /** @param {Row} row @param {number} at */
  function withAccesses(row, at) {
    const rows = accesses.rows.filter(({ values }) => values.loop === row.values.name);
    return verdictItem(code, row, rows.length > 0 &&
      h("details", { open: at === 0 }, h("summary", {}, "Accesses"),
        modelTable(`accesses ${at}`, { ...accesses, rows }, { columns })));
  }
  return [
    card("Hot loops", "rates are of the whole team",
      modelTable("loops", table, { code, columns: without(table, "total_s") })),
    card("What limits them", null,
      h("ol", { class: "findings" }, table.rows.slice(0, VERDICTS_MOST).map(withAccesses))),
    roofs.rows.length > 0 &&
      card("Roofs", "measured after the program ended", modelTable("roofs", roofs)),
  ];
}
