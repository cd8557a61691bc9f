// The cache lines that threads fight over, and who uses which bytes of them.
import { card, empty } from "page/dom.js";
import { modelTable } from "page/widgets/table.js";

/** @param {Slice} slice */
export function sharingView({ run: { code, sharing: { table, accesses } } }) {
  if (!table.rows.length) return card(null, null, empty("No contended data", table.notes[0]));
  return [
    card("Contended data", "cache lines that threads fight over",
      modelTable("sharing", table, { code })),
    ...table.rows.map(({ values }, at) =>
      card(values.variable ?? "Unnamed data", `${values.kind} sharing`,
        modelTable(`shared ${at}`, accesses[at], { code }))),
  ];
}
