// The top of every view: which run this is, the tabs, and the chosen range.
import { h } from "page/dom.js";
import { counted, number, seconds } from "page/format.js";
import { index } from "page/report.js";
import { addressOf, linkHere, linkTo } from "page/route.js";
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

function switchTheme() {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  document.querySelector(".surface")?.dispatchEvent(new Event("themechange"));
}

/** @param {Slice} slice @param {View} view */
function banners({ run, range }, view) {
  return [
    run.overview.document.headlines.map((text) => h("div", { class: "banner" }, text)),
    !run.overview.complete &&
      h("div", { class: "banner" }, "The run was cut short; this is what was recorded until then."),
    range &&
      h("div", { class: "banner range" },
        h("strong", {}, `${seconds(range.from)} to ${seconds(range.to)}`),
        view.wholeRun ? "This view covers the whole run." : "Figures in a range are estimates.",
        h("a", linkHere({ from: null, to: null }), "Clear the range")),
  ];
}

/** @param {Slice} slice @param {number} runNumber @param {View[]} views @param {View} current */
export function header(slice, runNumber, views, current) {
  const command = slice.run.overview.lead?.command ?? index.runs[runNumber];
  const showRun = (/** @type {number} */ run) => {
    location.hash = addressOf(current.key, { run, from: null, to: null, limits: null, bands: null });
  };
  return [
    h("div", { class: "identity" },
      h("span", { class: "brand" }, h("span", { class: "logo" }, h("i"), h("i"), h("i")), "ompscope"),
      h("h1", { tip: command }, command),
      h("span", { class: "facts" }, facts(slice.run).map((fact) => fact && h("span", {}, fact))),
      index.runs.length > 1 && menu("Run", index.runs, runNumber, showRun),
      h("button", { class: "theme", "aria-label": "Switch between light and dark",
        tip: "Light or dark", onclick: switchTheme })),
    h("nav", { "aria-label": "Views" },
      views.map((view) =>
        h("a", { ...linkTo(view.key), "aria-current": view === current && "page",
          "data-focus": `tab ${view.key}` },
        view.title,
        view.key === "audit" && slice.run.audit.warnings.length > 0 &&
          h("span", { class: "badge" }, `${slice.run.audit.warnings.length}`)))),
    banners(slice, current),
  ];
}
