// What changed since the first of the file's runs.
import { card, empty, h, note, prose } from "page/dom.js";
import { largest, sum } from "page/numbers.js";
import { index, states } from "page/report.js";
import { linkTo, positionIn } from "page/route.js";
import { legend, meter, stackedBar, statePieces, swatch } from "page/widgets/bars.js";
import { functionLink, placeName } from "page/widgets/links.js";
import { BAR, modelTable, readableColumns } from "page/widgets/table.js";

/** A row leads to the chosen run, or to the first if it is gone.
 * @param {Run} run @param {string} table @param {Values} values */
function nameOf({ code, regions }, table, { name, verdict }) {
  const first = { run: 0, from: null, to: null, rank: null, limits: null, bands: null };
  if (table === "regions")
    return h("a", linkTo("region", { named: name,
      ...(!regions.details.some(({ title }) => title === name) && first) }), placeName(name));
  if (table === "states") {
    const group = states.find((state) => state.name === name)?.group;
    return [swatch(name),
      h("a", linkTo("grid", { expand: group === "work" ? null : `${group}_s`, sort: `-time.${name}` }), name)];
  }
  if (table !== "functions") return h("a", linkTo("summary"), name);
  const id = code.functions.findIndex((own) => own.name === name && own.file >= 0);
  return id >= 0 && verdict !== "gone"
    ? functionLink(code, id)
    : h("a", linkTo("code", { shape: "bottom-up", find: name, by: null,
      ...(verdict === "gone" && first) }), name);
}

/** @param {Run} run @param {string} name @param {Table} table */
function changeTable(run, name, table) {
  const most = largest(table.rows.flatMap(({ values }) => [values.old_s, values.new_s]));
  const extra = legend([{ name: "old", colour: "idle", value: 1 }, { name: "new", colour: "lane", value: 1 }]);
  return modelTable(name, table, {
    columns: [...readableColumns(table), { ...BAR, extra }],
    cells: ({ values }) => ({
      name: nameOf(run, name, values),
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

/** @param {Slice} slice */
export function compareView({ run }) {
  const position = positionIn("run", index.runs, index.runs.length - 1);
  const comparison = index.comparisons[position];
  if (!comparison)
    return card(null, null, empty("This is the run that the others are compared with",
      "Choose another run at the top of the page."));
  const { headlines: [headline, ...cautions], tables } = comparison;
  const names = [index.runs[0], index.runs[position]];
  return [
    card(headline, `${names[0]} → ${names[1]}`, cautions.map((text) => note(prose(text))),
      stateBars(tables.states, names), changeTable(run, "run", tables.run)),
    ["regions", "states", "functions"].map((key) =>
      tables[key].rows.length > 0 && card(tables[key].title, null, changeTable(run, key, tables[key]))),
  ];
}
