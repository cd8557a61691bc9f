// How far the profile can be trusted.
import { card, h, note, prose } from "page/dom.js";
import { sentence } from "page/format.js";
import { factList, modelTable } from "page/widgets/table.js";

/** @param {Run} run */
export const trust = ({ audit }) => [
  h("p", { class: `verdict ${audit.warnings.length ? "warning" : "good"}` }, sentence(audit.verdict)),
  h("ul", { class: "problems" },
    audit.warnings.map((text) => h("li", { class: "warning" }, prose(text))),
    audit.notices.map((text) => h("li", {}, prose(text)))),
];

/** @param {Slice} slice */
export function auditView({ run }) {
  const none = "No thread lived long enough to be measured, or none passes the filter.";
  const { sampling, scheduling, placement, machine, comparison, verdict } = run.audit;
  return [
    h("div", { class: "halves" },
      card("Trust", null, trust(run),
        comparison.notes.filter((text) => !text.includes(verdict)).map((text) => note(prose(text)))),
      card("Machine and settings", null, factList(machine))),
    card("Samples against the kernel’s clocks", null, modelTable("sampling", sampling, { none })),
    card("What the kernel did with each thread", null, modelTable("scheduling", scheduling, { none })),
    card("Where the threads ran", null, modelTable("placement", placement,
      { none: "No sample says on which CPU a thread of a team ran." })),
  ];
}
