// What the reader has narrowed the page to: a range of time and a rank, as the address gives them.
import { seconds } from "page/format.js";
import { parameter } from "page/route.js";

/** The units of `--from` and `--to`. @type {Record<string, number>} */
const SECONDS_IN = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, "": 1 };

/** NaN unless it is a time. @param {string} text */
function parseTime(text) {
  const [, number, unit] = /^\s*([\d.]+(?:e[-+]?\d+)?)\s*(\S*)\s*$/.exec(text) ?? [];
  return Number(number) * SECONDS_IN[unit];
}

/** Either end may be left open. @param {Timeline} timeline @param {string[]} problems */
function chosenRange({ from_s, to_s, clipped }, problems) {
  const texts = [parameter("from"), parameter("to")];
  if (!texts.some(Boolean)) return null;
  const [from, to] = texts.map((text, end) => (text ? parseTime(text) : end ? Infinity : 0));
  const range = { from: Math.max(from, from_s), to: Math.min(to, clipped ? to_s : Infinity) };
  if (range.from < Math.min(range.to, to_s)) return range;
  problems.push(Number.isNaN(from + to)
    ? `“${texts[Number.isNaN(from) ? 0 : 1]}” is not a time such as 2.5 or 300ms, so no range applies.`
    : from >= to
      ? "The range does not end after its start, so it does not apply."
      : `The range lies outside the ${seconds(from_s)} to ${seconds(to_s)} that the page covers.`);
  return null;
}

/** @param {Timeline} timeline @param {string[]} problems */
function chosenRank({ ranks }, problems) {
  const text = parameter("rank");
  const chosen = ranks.find(({ rank }) => rank >= 0 && `${rank}` === text);
  if (text && !chosen) problems.push(`This run has no rank ${text}.`);
  return chosen ?? null;
}

/** @param {Timeline} timeline */
export function readChoice(timeline) {
  /** @type {string[]} */
  const problems = [];
  return { range: chosenRange(timeline, problems), rank: chosenRank(timeline, problems), problems };
}
