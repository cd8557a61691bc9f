// What to change, where, and what it should save.
import { h, note, prose } from "page/dom.js";
import { seconds, share } from "page/format.js";
import { placeName, sourceLink } from "page/widgets/links.js";

/** @param {Code} code @param {Finding} finding @param {boolean} open @param {boolean} narrowed */
function findingItem(code, finding, open, narrowed) {
  const { place, caller, source, rewritten, variable, setting, gain_s, predicted_s } = finding;
  return h("li", { class: "finding", "data-id": finding.id },
    h("div", { class: "gain" },
      h("span", {}, finding.verb),
      h("b", { "data-value": gain_s }, seconds(gain_s)),
      h("span", {}, `${share(finding.gain_share)} of the ${narrowed ? "whole " : ""}run`)),
    h("div", {},
      h("h3", {}, prose(finding.headline)),
      h("p", { class: "place" }, h("span", { class: "kind" }, finding.id.replaceAll("_", " ")),
        sourceLink(code, place.file, place.line, placeName(place.name)),
        caller && [" called from ", sourceLink(code, caller.file, caller.line, caller.name)]),
      variable && h("p", {}, "Variable ", h("code", {}, variable)),
      h("p", {}, prose(finding.remedy)),
      setting && h("pre", {}, h("ins", {}, setting)),
      source && rewritten && h("pre", {}, h("del", {}, source), h("ins", {}, rewritten)),
      h("details", { open }, h("summary", {}, "Evidence"),
        h("p", {}, prose(finding.evidence), finding.basis !== "bound" &&
          ` Expect ${seconds(predicted_s)} instead of ${seconds(predicted_s + gain_s)}.`))));
}

/** @param {Slice} slice @param {Findings} findings
 * @param {Figure} [potential_s] The potential gain that stands above them. */
export const findingList = ({ run, narrowed }, { rows, caveat, leastShare }, potential_s) => [
  rows.length > 0 &&
    h("ol", { class: "findings" }, rows.map((row) => findingItem(run.code, row, rows.length === 1, narrowed))),
  !narrowed && typeof potential_s === "number" && rows.some(({ gain_s }) => gain_s > potential_s) &&
    h("p", { class: "note beyond" },
      `A remedy can save more than the potential gain of ${seconds(potential_s)}, ` +
      "which counts only waits and overhead inside regions. It may also remove work, serial code, or " +
      "waits for a CPU or for other ranks."),
  caveat
    ? note(prose(caveat))
    : !rows.length &&
      h("p", { class: "verdict good" },
        `Nothing found that would save ${Math.round(100 * leastShare)}% of the run.`),
];
