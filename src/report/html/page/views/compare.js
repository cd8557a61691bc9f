// What changed since the first of the file's runs.
import { card, empty, h, note, prose } from "page/dom.js";
import { largest, sum } from "page/numbers.js";
import { index, states } from "page/report.js";
import { positionIn } from "page/route.js";
import { legend, meter, stackedBar, statePieces, swatch } from "page/widgets/bars.js";
import { placeName } from "page/widgets/links.js";
import { BAR, modelTable, readableColumns } from "page/widgets/table.js";

/** @param {string} name @param {Table} table */
function changeTable(name, table) {
  const most = largest(table.rows.flatMap(({ values }) => [values.old_s, values.new_s]));
  const extra = legend([{ name: "old", colour: "idle", value: 1 }, { name: "new", colour: "lane", value: 1 }]);
  return modelTable(name, table, {
    columns: [...readableColumns(table), { ...BAR, extra }],
    cells: ({ values }) => ({
      name: [name === "states" && swatch(values.name), placeName(values.name)],
      verdict: values.verdict && h("span", { class: `kind ${values.verdict}` }, values.verdict),
      bar: h("div", { class: "pair" }, meter(values.old_s / most, "idle"), meter(values.new_s / most, "lane")),
    }),
  });
}

/** Thread time by state, before and after, on one scale. @param {Table} table @param {string[]} names */
function stateBars(table, names) {
  const times = ["old_s", "new_s"].map((key) => states.map(({ name }) =>
    table.rows.find(({ values }) => values.name === name)?.values[key] ?? 0));
  const scale = largest(times.map(sum));
  return scale > 0 && [
    h("h3", {}, "Thread time"),
    h("div", { class: "team sides" }, times.map((time, side) => [h("span", {}, names[side]),
      h("div", {}, stackedBar(statePieces(time), { scale, labelled: true }))])),
    legend(statePieces(times[0].map((time, state) => time + times[1][state]))),
  ];
}

export function compareView() {
  const position = positionIn("run", index.runs, index.runs.length - 1);
  const comparison = index.comparisons[position];
  if (!comparison)
    return card(null, null, empty("This is the run that the others are compared with",
      "Choose another run at the top of the page."));
  const { headlines: [headline, ...cautions], tables } = comparison;
  const names = [index.runs[0], index.runs[position]];
  return [
    card(headline, `${names[0]} → ${names[1]}`, cautions.map((text) => note(prose(text))),
      stateBars(tables.states, names), changeTable("run", tables.run)),
    ["regions", "states", "functions"].map((key) =>
      tables[key].rows.length > 0 && card(tables[key].title, null, changeTable(key, tables[key]))),
  ];
}
