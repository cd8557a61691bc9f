// What `ompscope tune` tried, and the fix that it proved.
import { card, empty, h, note, prose } from "page/dom.js";
import { counted, figure, seconds, share } from "page/format.js";
import { largest } from "page/numbers.js";
import { linkTo } from "page/route.js";
import { meter, tiles } from "page/widgets/bars.js";
import { sourceLink } from "page/widgets/links.js";
import { BAR } from "page/widgets/table.js";
import { treeTable } from "page/widgets/tree_table.js";

/** The run was recorded in a copy of the folder, so only the end of its paths is the patch's.
 * @param {Code} code @param {string} name */
const recordedPath = ({ files }, name) =>
  files.map(({ path }) => path).filter((path) => `/${path}`.endsWith(`/${name}`))
    .sort((a, b) => a.length - b.length)[0] ?? null;

/** A unified diff, whose old lines lead to the source. @param {Code} code @param {string} patch */
function patchTable(code, patch) {
  let [name, line, oldLeft, newLeft] = ["", 0, 0, 0];
  const rows = patch.split(/\r?\n/).map((text) => {
    if (oldLeft <= 0 && newLeft <= 0) {
      const [, path] = /^--- "?a\/([^\t"]*)/.exec(text) ?? [];
      const [, first, olds = "1", news = "1"] = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(text) ?? [];
      name = path ?? name;
      if (!first) return null;
      [line, oldLeft, newLeft] = [first, olds, news].map(Number);
      return h("tr", { class: "hunk" }, h("th", { colspan: 2 }, name));
    }
    if (text.startsWith("\\")) return null;
    const kind = text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "kept";
    const number = kind === "added" ? null : line++;
    oldLeft -= Number(kind !== "added");
    newLeft -= Number(kind !== "removed");
    return h("tr", { class: kind },
      h("th", { scope: "row" },
        number !== null && sourceLink(code, recordedPath(code, name), number, `${number}`)),
      h("td", { class: "code" }, text));
  });
  return h("div", { class: "listing patch" }, h("table", { "data-table": "patch" }, h("tbody", {}, rows)));
}

/** @param {string} word */
const quoted = (word) => (/^[\w./+,:=@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {Tuning} tuning */
function steps({ result: { build, flags, environment, checked }, patchPath }) {
  const lines = [patchPath && `patch -p1 < ${quoted(patchPath)}`, (patchPath || flags) && (build ?? flags),
    environment];
  return [
    h("pre", { class: "steps" }, lines.filter(Boolean).join("\n")),
    (patchPath || flags) && !checked &&
      h("p", { class: "verdict warning" }, "The program’s result with this fix was not checked."),
  ];
}

/** @param {Tuning["result"]} result */
const gainTiles = ({ baseline_s, tuned_s, gain_s, margin_s, pairs }) => tiles([
  { key: "baseline_s", title: "Before", value: baseline_s, text: seconds(baseline_s),
    detail: "without the profiler" },
  { key: "tuned_s", title: "After", value: tuned_s, text: seconds(tuned_s),
    detail: `means of ${counted(pairs, "fresh pair")} of runs` },
  { key: "gain_s", title: "Gain", value: gain_s, text: seconds(gain_s),
    detail: `${share(gain_s / baseline_s)} of the run; ${figure("SECONDS_MARGIN", margin_s)} at 95%` },
]);

/** For the summary. @param {Run} run */
export const provedFix = ({ tuning }) =>
  tuning?.result.confirmed &&
  card("A proved fix", h("a", linkTo("tune"), tuning.patch ? "The patch and all trials" : "All trials"),
    h("p", { class: "verdict good" }, `With it the run takes ${seconds(tuning.result.tuned_s)} instead of ` +
      `${seconds(tuning.result.baseline_s)}.`),
    steps(tuning));

/** @param {Tuning} tuning */
function trialTable({ trials }) {
  const most = largest(trials.map(({ elapsed_s }) => elapsed_s));
  return treeTable({ name: "trials",
    columns: [
      { key: "tried", title: "Tried", unit: "TEXT", description: "what was added to the changes kept so far" },
      { key: "reason", title: "because of", unit: "TEXT", roomy: true,
        description: "the finding that suggested it" },
      { key: "runs", title: "runs", unit: "COUNT", roomy: true },
      { key: "elapsed_s", title: "fastest", unit: "SECONDS", description: "the fastest run’s wall time" },
      BAR,
      { key: "change", title: "change", unit: "SHARE_CHANGE", description: "against the baseline" },
      ...(trials.some((trial) => typeof trial.own_change === "number")
        ? [{ key: "own_change", title: "its own", unit: "SHARE_CHANGE",
          description: "against the changes that were kept before it" }]
        : []),
      { key: "outcome", title: "outcome", unit: "TEXT" },
    ],
    rows: trials.map((values, at) => ({ id: `${at}`, values, class: values.kept ? "strong" : undefined,
      cells: () => ({ bar: meter(values.elapsed_s / most, values.kept ? "work" : "idle"),
        outcome: values.outcome && h("span", { class: values.kept ? "kind less" : "kind", tip: values.detail },
          values.outcome) }) })) });
}

/** @param {Slice} slice */
export function tuningView({ run: { tuning, code } }) {
  if (!tuning) return null;
  const { result, patch, patchPath, notes } = tuning;
  return [
    result.confirmed
      ? card("The proved fix", "every other view shows the run before it", gainTiles(result),
        patch ? patchTable(code, patch) : patchPath && note(`${patchPath} could not be read.`),
        h("h3", {}, "To apply it, in the folder where tune ran"), steps(tuning))
      : card(null, null, empty("No fix was proved", notes.at(-1) ?? "")),
    // The last note is the outcome, which stands above.
    card("Trials", null, trialTable(tuning), notes.slice(0, -1).map((text) => note(prose(text)))),
  ];
}
