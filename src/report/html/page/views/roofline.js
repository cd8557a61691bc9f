// The roofline: each loop's arithmetic rate over its operations for each byte, under what the
// caches, the memory and the arithmetic units can deliver. Both axes are logarithmic.
import { empty, h, note, percent, svg } from "page/dom.js";
import { counted, figure, number, share } from "page/format.js";
import { clamp } from "page/numbers.js";
import { linkHere, numbersIn } from "page/route.js";
import { chart } from "page/widgets/charts.js";
import { switcher } from "page/widgets/controls.js";
import { tipText } from "page/widgets/tip.js";

/** Whole powers of ten around some values. @param {number[]} values */
function decades(values) {
  const from = Math.floor(Math.log10(Math.min(...values) / 1.5));
  const to = Math.ceil(Math.log10(Math.max(...values) * 1.2));
  const at = (/** @type {number} */ value) => (Math.log10(value) - from) / (to - from);
  return { least: 10 ** from, most: 10 ** to, at,
    powers: Array.from({ length: to - from + 1 }, (_, step) => 10 ** (from + step)) };
}

/** @param {Values} loop Its row, with its intensity. */
const loopTip = (loop) => tipText(loop.shown,
  `${share(loop.share)} of CPU time; limit: ${loop.limit.replaceAll("_", " ")}`,
  `${figure("FLOP_RATE", loop.flops_per_s)} at ${number(loop.intensity)} operations a byte`,
  loop.level && `Its data fit in ${loop.level}` +
    (loop.roof_share > 0 ? `, and it reaches ${share(loop.roof_share)} of that roof.` : "."));

/** @param {Values[]} loops @param {Values[]} roofs Of one team size. @param {number | undefined} chosen */
function picture(loops, roofs, chosen) {
  const peak = roofs.find((roof) => roof.flops_per_s > 0)?.flops_per_s;
  const slopes = roofs.filter((roof) => roof.bytes_per_s > 0);
  const ridges = peak ? slopes.map((roof) => peak / roof.bytes_per_s) : [];
  const x = decades([...loops.map((loop) => loop.intensity), ...ridges.flatMap((ridge) => [ridge / 2, ridge])]);
  const y = decades([...loops.map((loop) => loop.flops_per_s),
    ...(peak ? [peak] : slopes.map((roof) => roof.bytes_per_s * x.most))]);
  const corner = (/** @type {number[]} */ [intensity, rate]) => `${x.at(intensity)},${1 - y.at(rate)}`;
  const place = (/** @type {number[]} */ [intensity, rate]) =>
    `left: ${percent(x.at(intensity))}; bottom: ${percent(y.at(rate))}`;

  const lines = slopes.map(({ roof, bytes_per_s: rate }, at) => {
    const [start, end] = [y.least, peak ?? y.most].map((bound) => clamp(bound / rate, x.least, x.most));
    // The names stand at different heights, since neighbouring roofs may be close together.
    const named = start * (end / start) ** (0.3 + (0.6 * (at + 0.5)) / slopes.length);
    return { roof, corners: [[start, start * rate], [end, end * rate]], named: [named, named * rate],
      tip: figure("BYTE_RATE", rate) };
  });
  if (peak)
    lines.push({ roof: "arithmetic", corners: [[Math.min(...ridges, x.most / 2), peak], [x.most, peak]],
      named: [x.most / 10 ** 0.25, peak], tip: figure("FLOP_RATE", peak) });
  return chart({ label: "Roofline", caption: "floating-point operations for each byte moved",
    x: x.powers.map((power) => ({ at: x.at(power), text: `${Number(power.toPrecision(1))}` })),
    y: y.powers.map((power) => ({ at: y.at(power), text: figure("FLOP_RATE", power).replace(/\.0+/, "") })) },
  svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, lines.map(({ roof, corners }) =>
    svg("polyline", { class: "roof", "data-roof": roof, points: corners.map(corner).join(" ") }))),
  lines.map(({ roof, named, tip }) => h("span", { class: "roof-name", style: place(named), tip }, roof)),
  loops.toReversed().map((loop) =>
    h("a", { class: "spot", ...linkHere({ loop: loop.position }), "data-loop": loop.position,
      "aria-current": loop.position === chosen && "true", "aria-label": loop.shown, tip: () => loopTip(loop),
      style: `${place([loop.intensity, loop.flops_per_s])}; --size: ${Math.sqrt(loop.share || 0)}` },
    `${loop.position + 1}`)));
}

/** Roofs depend on the number of threads, so one picture has the loops of one team size.
 * @param {Run["loops"]} loops @param {number | undefined} chosen */
export function roofline({ table, details, roofs }, chosen) {
  /** @type {Values[]} */
  const all = table.rows.map(({ values }, position) =>
    ({ ...values, position, intensity: details[position].intensity }));
  const placed = all.filter((loop) => loop.intensity > 0 && loop.flops_per_s > 0);
  const reason = "A loop needs floating-point operations, data that it moves, and a measured rate.";
  if (!placed.length) return empty("No loop has a place on it", reason);
  const teams = [...new Set(placed.map((loop) => loop.threads))];
  const asked = numbersIn("team", 1)?.[0] ?? all[chosen ?? -1]?.threads;
  const threads = teams.includes(asked) ? asked : teams[0];
  const own = roofs.rows.filter(({ minor, values }) => !minor && values.threads === threads)
    .map(({ values }) => values);
  const others = all.length - placed.length;
  return [
    teams.length > 1 && switcher("team",
      teams.map((size) => [`${size}`, `Loops on ${counted(size, "thread")}`]), `${threads}`, { loop: null }),
    h("div", { class: "roofline" }, picture(placed.filter((loop) => loop.threads === threads), own, chosen)),
    note(own.some((roof) => roof.bytes_per_s > 0)
      ? "A larger spot is more CPU time. The arithmetic roof is for doubles, and twice as high for floats."
      : `No roofs were measured for ${counted(threads, "thread")}.`,
    others > 0 && ` ${counted(others, "loop")} cannot be placed. ${reason}`),
  ];
}
