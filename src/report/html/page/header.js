// The top of every view: which run this is, the tabs, and the chosen range and rank.
import { h } from "page/dom.js";
import { counted, number, spanText } from "page/format.js";
import { unnarrowed } from "page/model/slice.js";
import { index } from "page/report.js";
import { addressOf, linkBackTo, linkHere } from "page/route.js";
import { switchTheme } from "page/theme.js";
import { menu } from "page/widgets/controls.js";

/** @typedef {import("page/views.js").View} View */

/** @param {Run} run */
function facts({ overview: { lead } }) {
  if (!lead) return [];
  const team = `${counted(lead.threads, "thread")} on ${number(lead.cpus)} CPU`;
  return [
    (lead.ranks > 1 ? `${counted(lead.ranks, "rank")} × ` : "") + team + (lead.cpus > 1 ? "s" : ""),
    lead.runtime + (lead.sampled ? " (sampled)" : ""),
    lead.status > 0 && `exit status ${lead.status}`,
  ];
}

/** @param {Slice} slice @param {View} view */
function banners(slice, view) {
  const { run, range, rank, problems } = slice;
  return [
    run.overview.document.headlines.map((text) => h("div", { class: "banner" }, text)),
    !run.overview.complete &&
      h("div", { class: "banner" }, "The run was cut short; this is what was recorded until then."),
    problems.map((text) => h("div", { class: "banner problem", role: "alert" }, text)),
    slice.narrowed &&
      h("div", { class: "banner range" },
        rank && h("strong", {}, `Rank ${rank.rank} of ${run.timeline.ranks.length}`),
        range && h("strong", {}, spanText(range)),
        view.wholeRun ? `This view is ${unnarrowed(slice)}.` : range && "Figures in a range are estimates.",
        h("span", { class: "aside" },
          rank && h("a", linkHere({ rank: null }), "Show all ranks"),
          range && h("a", linkHere({ from: null, to: null }), "Clear the range"))),
  ];
}

/** @param {Slice} slice @param {number} runNumber @param {View[]} views @param {View} current */
export function header(slice, runNumber, views, current) {
  const command = slice.run.overview.lead?.command ?? index.runs[runNumber];
  const showRun = (/** @type {number} */ run) => {
    location.hash =
      addressOf(current.key, { run, from: null, to: null, rank: null, limits: null, bands: null });
  };
  return [
    h("div", { class: "identity" },
      h("span", { class: "brand" }, h("span", { class: "logo" }, h("i"), h("i"), h("i")), "ompscope"),
      h("h1", { tip: command }, command),
      h("span", { class: "facts" }, facts(slice.run).map((fact) => fact && h("span", {}, fact))),
      index.runs.length > 1 && menu("Run", index.runs, runNumber, showRun),
      h("button", { class: "theme", "aria-label": "Switch between light and dark",
        "data-focus": "theme", tip: "Light or dark", onclick: switchTheme })),
    h("nav", { "aria-label": "Views" },
      views.map((view) =>
        h("a", { ...linkBackTo(view.key), "aria-current": view === current && "page",
          "data-focus": `tab ${view.key}` },
        view.title,
        view.key === "audit" && slice.run.audit.warnings.length > 0 &&
          h("span", { class: "badge" }, `${slice.run.audit.warnings.length}`)))),
    banners(slice, current),
  ];
}
