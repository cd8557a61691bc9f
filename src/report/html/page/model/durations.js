// The classes Fast, Good and Slow, as in analysis/ledger/durations.h, with limits that can be set.
import { parameter, remember } from "page/route.js";

export const CLASSES = ["fast", "good", "slow"];

// The address holds REGION_FAST_SLOW for each region whose limits were moved.
const chosen = () => (parameter("limits")?.split(",") ?? []).map((set) => set.split("_").map(Number));

/** @param {Run} run @param {number} region */
export const limitsOf = (run, region) =>
  chosen().find((set) => set[0] === region && set[1] <= set[2])?.slice(1) ??
  run.regions.details[region].limits;

/** @param {number} region @param {number[] | null} limits Null for the defaults. */
export function setLimits(region, limits) {
  const sets = chosen().filter((set) => set[0] !== region);
  if (limits) sets.push([region, ...limits.map((limit) => Number(limit.toPrecision(6)))]);
  remember({ limits: sets.map((set) => set.join("_")).join(",") || null });
}

/** @param {number[]} limits @param {Bucket} bucket */
export function classOf([fast, slow], bucket) {
  const mean = bucket.total_s / bucket.count;
  return mean < fast * (1 - 1e-9) ? 0 : mean > slow * (1 + 1e-9) ? 2 : 1;
}

/** @param {Bucket[]} buckets @param {number} duration @returns {Bucket | undefined} */
export const bucketOf = (buckets, duration) =>
  buckets.findLast((bucket) => bucket.from_s <= duration) ?? buckets[0];
