// Small sums.

/** @param {Iterable<number>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** 0 if there is none. @param {Iterable<number>} values */
export function largest(values) {
  let most = 0;
  for (const value of values) if (value > most) most = value;
  return most;
}

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** The length of what a span has in common with the time between two instants.
 * @param {Span} span @param {number} from @param {number} to */
export const overlap = (span, from, to) =>
  Math.max(Math.min(span.to, to) - Math.max(span.from, from), 0);

/** @template K, V @param {Map<K, V>} map @param {K} key @param {() => V} create @returns {V} */
export function entry(map, key, create) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}
