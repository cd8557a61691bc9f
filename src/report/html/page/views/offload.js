// Target constructs: where the host waited for devices, and which data crossed to them.
import { card, h } from "page/dom.js";
import { figure, seconds } from "page/format.js";
import { largest, sum } from "page/numbers.js";
import { linkTo } from "page/route.js";
import { findingList } from "page/views/findings.js";
import { largeBar, meter, stackedBar, tiles } from "page/widgets/bars.js";
import { BAR, columnOf, modelTable, readableColumns } from "page/widgets/table.js";
import { columnTip } from "page/widgets/tip.js";

const FINDINGS = ["device_transfers", "host_fallback"];
const TIMES = [
  { key: "kernel_s", name: "kernels", colour: "device" },
  { key: "transfer_s", name: "transfers", colour: "imbalance" },
  { key: "allocation_s", name: "allocating", colour: "allocator" },
  { key: "other_s", name: "other", colour: "other" },
];
// A narrow screen leaves these out, so that it has room for the times.
const LESSER = ["shown_construct", "bytes_between_devices", "bytes_per_s", "allocations", "allocation_s",
  "other_s", "transfers_to_device", "transfers_from_device"];

/** @param {Values} values */
const piecesOf = (values) => TIMES.map((time) => ({ ...time, value: values[time.key] ?? 0 }));
/** @param {Values} values */
const timeOf = (values) => sum(piecesOf(values).map(({ value }) => value));
/** @param {Table} table @param {string[]} without */
const columnsOf = (table, ...without) =>
  readableColumns(table).filter(({ key }) => !without.includes(key))
    .map((column) => ({ ...column, roomy: LESSER.includes(column.key) }));

/** @param {Offload} offload */
function headline({ total, devices }) {
  const { values } = total.rows[0];
  /** @param {string} key @param {string} title @param {string} detail */
  function tile(key, title, detail, table = total, value = values[key]) {
    const column = columnOf(table, key);
    return { key, title, value, detail, text: figure(column.unit, value), tip: columnTip(column) };
  }
  const copies = (/** @type {string} */ key) => `in ${figure("COUNT", values[key])} copies`;
  return card(null, null,
    tiles([
      tile("launches", "Kernels", `the host waited ${seconds(values.kernel_s)}`),
      tile("bytes_to_device", "To devices", copies("transfers_to_device")),
      tile("bytes_from_device", "Back", copies("transfers_from_device")),
      tile("bytes_per_s", "Rate", "while copying"),
      tile("peak_bytes", "Peak memory", devices.rows.length > 1 ? "of the fullest device" : "on the device",
        devices, largest(devices.rows.map((row) => row.values.peak_bytes))),
    ].filter(({ value }) => value > 0)),
    h("div", { class: "where-time" },
      h("h2", {}, "What the host waited for", h("span", {}, `${seconds(timeOf(values))} in all`)),
      largeBar(piecesOf(values))));
}

/** @param {Slice} slice */
export function offloadView(slice) {
  const { code, findings, offload } = slice.run;
  const { table, variables, devices } = offload;
  const own = findings.rows.filter(({ id }) => FINDINGS.includes(id));
  const longest = largest(table.rows.map(({ values }) => timeOf(values)));
  const slowest = largest(variables.rows.map(({ values }) => values.transfer_s));
  return [
    devices.rows.length > 0 && headline(offload),
    own.length > 0 && card("Findings", null, findingList(slice, { ...findings, rows: own, caveat: "" })),
    card("Constructs", devices.rows.length > 0 && h("a", linkTo("timeline"), "Devices in the timeline"),
      modelTable("offload", table, { code, columns: [...columnsOf(table, "bytes_per_s", "other_s"), BAR],
        cells: ({ values }) => ({ bar: longest > 0 && stackedBar(piecesOf(values), { scale: longest }) }) })),
    variables.rows.length > 0 &&
      card("Variables", "what each construct copied",
        modelTable("mapped variables", variables, { code, columns: [...columnsOf(variables), BAR],
          cells: ({ values }) => ({ shown_variable: h("code", {}, values.shown_variable),
            bar: meter(values.transfer_s / slowest, "imbalance") }) })),
    devices.rows.length > 1 &&
      card("Devices", null, modelTable("devices", devices, { columns: columnsOf(devices) })),
  ];
}
