// Elapsed time by the number of threads at work, as in analysis/ledger/histograms.h.
import { entry, overlap } from "page/numbers.js";
import { snapshotWhole, WORK } from "page/report.js";

export const BANDS = ["idle", "poor", "ok", "ideal", "over"];

/** @param {Bands} bands @param {number} threads */
export function bandOf({ target, poor, ok }, threads) {
  const share = threads / target - 1e-9;
  return threads ? 1 + [poor, ok, 1].filter((limit) => share > limit).length : 0;
}

/** @typedef {{kept: boolean, onCpu: number, running: number}} Moment */

/** Each rank's threads at work, snapshot by snapshot. @param {Timeline} timeline */
function momentsOf({ snapshots, entries, sites, threads }) {
  /** @type {Map<number, {step: number, moments: Map<number, Moment>}>} */
  const runs = new Map();
  snapshots.entry.forEach((own, i) => {
    const { takes_part, run, snapshot_s } = threads[entries.thread[own]];
    if (!takes_part) return;
    const { moments } = entry(runs, run, () => ({ step: snapshot_s, moments: new Map() }));
    for (let at = snapshots.first[i]; at < snapshots.first[i] + snapshots.count[i]; at++) {
      const moment = entry(moments, at, () => ({ kept: false, onCpu: 0, running: 0 }));
      if (!sites.passes[entries.site[own]]) continue;
      moment.kept = true;
      if (entries.state[own] !== WORK) continue;
      moment.onCpu += snapshots.on_cpu[i];
      moment.running += snapshots.on_cpu[i] + snapshots.preempted[i];
    }
  });
  return runs;
}

/** @param {number[]} histogram @param {number} threads Need not be whole. @param {number} time */
function add(histogram, threads, time) {
  const below = Math.floor(threads);
  histogram[below] += time * (1 - (threads - below));
  if (threads > below) histogram[below + 1] += time * (threads - below);
}

/** @param {Slice} slice @returns {Histograms} */
export function histogramsOf({ run, narrowed, covered, ranks }) {
  const whole = run.overview.histograms;
  if (!narrowed || !whole.cpu_usage.length) return whole;
  const [cpu_usage, concurrency] = [0, 1].map(() => whole.cpu_usage.map(() => 0));
  const runs = momentsOf(run.timeline);
  for (const rank of ranks) {
    const { step, moments } = runs.get(rank.run) ?? { step: 0, moments: new Map() };
    const each = (rank.ended_s - rank.began_s) / moments.size / ranks.length;
    for (const [at, { kept, onCpu, running }] of moments) {
      const time = covered ? (each * overlap(covered, at * step, (at + 1) * step)) / step : each;
      if (!time || !kept) continue;
      add(cpu_usage, onCpu / snapshotWhole, time);
      add(concurrency, running / snapshotWhole, time);
    }
  }
  return { cpu_usage, concurrency };
}
