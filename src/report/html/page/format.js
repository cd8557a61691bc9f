// Figures as people read them, to the same digits as base/units.c gives the terminal.

/** @param {number} value */
const grouped = (value) => value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");

/** @param {number} value */
const threeDigits = (value) =>
  value < 99.95 ? value.toFixed(value < 9.995 ? 2 : 1) : grouped(value);

/** @param {number} value @param {(scaled: number) => string} digits */
function withUnit(value, digits) {
  if (value < 0.5e-9) return "0";
  const units = ["s", "ms", "µs", "ns"];
  let unit = 0;
  for (; value < 0.9995 && unit + 1 < units.length; unit++) value *= 1000;
  return `${digits(value)}\u00a0${units[unit]}`;
}

/** @param {number} value @param {string} unit */
function withPrefix(value, unit) {
  const prefixes = ["", "k", "M", "G", "T"];
  let prefix = 0;
  for (; value >= 999.5 && prefix + 1 < prefixes.length; prefix++) value /= 1000;
  return `${(prefix ? threeDigits : grouped)(value)}\u00a0${prefixes[prefix]}${unit}`;
}

/** @type {Record<string, string>} */
const PREFIXED = { BYTES: "B", BYTE_RATE: "B/s", FLOP_RATE: "flop/s" };

/** @param {number} part */
function points(part) {
  const value = part * 100;
  return value.toFixed((value >= 0.05 && value < 9.95) || (value >= 99.5 && value < 99.95) ? 1 : 0);
}

/** @param {string} unit @param {number} value */
function magnitude(unit, value) {
  if (unit === "NANOSECONDS" && value < 1e-9) return `${(value * 1e9).toFixed(2)}\u00a0ns`;
  if (unit.includes("SECONDS")) return withUnit(value, threeDigits);
  if (unit in PREFIXED) return withPrefix(value, PREFIXED[unit]);
  if (unit.startsWith("SHARE")) return points(value) + (unit === "SHARE_MARGIN" ? "" : "%");
  if (unit === "BOOLEAN") return value ? "yes" : "no";
  if (unit === "ID") return value.toFixed(0);
  return unit === "COUNT" || Number.isInteger(value) ? grouped(value) : threeDigits(value);
}

/** @param {string} unit @param {Figure | undefined} value */
export function figure(unit, value) {
  if (typeof value !== "number" || !Number.isFinite(value)) return "–";
  const text = magnitude(unit, Math.abs(value));
  if (unit.endsWith("MARGIN")) return `±${text}`;
  if (!/[1-9]/.test(text)) return text;
  return (value < 0 ? "−" : unit.endsWith("CHANGE") ? "+" : "") + text;
}

/** @param {Figure} value */
export const seconds = (value) => figure("SECONDS", value);
/** @param {Figure} value */
export const share = (value) => figure("SHARE", value);
/** @param {Figure} value */
export const number = (value) => figure("NUMBER", value);
/** @param {number} value @param {string} noun */
export const counted = (value, noun) =>
  `${figure("COUNT", value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;
/** A tick's label, with as many digits as it needs. @param {number} value */
export const instant = (value) => withUnit(value, (scaled) => `${Number(scaled.toPrecision(7))}`);

/** A time with the digits that tell it from one that is `step` later.
 * @param {number} value @param {number} step */
export const precisely = (value, step) => withUnit(value, (scaled) => {
  const decimals = Math.ceil(-Math.log10((step * scaled) / value) - 1e-9);
  return decimals > (scaled < 10 ? 2 : scaled < 100 ? 1 : 0)
    ? scaled.toFixed(Math.min(decimals, 9))
    : threeDigits(scaled);
});
/** @param {Span} span */
export const spanText = ({ from, to }) =>
  `${precisely(from, (to - from) / 5)} to ${precisely(to, (to - from) / 5)}`;

/** Such as "0, 2–5". @param {number[]} numbers In order. */
export const ranges = (numbers) => numbers.flatMap((value, at) => {
  const [continues, goesOn] = [numbers[at - 1] === value - 1, numbers[at + 1] === value + 1];
  return continues ? (goesOn ? [] : `–${value}`) : `${at ? ", " : ""}${value}`;
}).join("");

/** @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {string} path */
export const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * Round values between two bounds, about `most` of them.
 * @param {number} from @param {number} to @param {number} most
 */
export function ticks(from, to, most) {
  if (!(to > from)) return [from];
  const rough = (to - from) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
  const first = Math.ceil(from / step - 1e-9);
  const length = Math.floor(to / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step);
}
