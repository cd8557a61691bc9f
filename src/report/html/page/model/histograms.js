// Elapsed time by the number of threads at work, as in analysis/ledger/histograms.h.
import { entry, overlap } from "page/numbers.js";
import { probeWhole, WORK } from "page/report.js";

export const BANDS = ["idle", "poor", "ok", "ideal", "over"];

/** @param {Bands} bands @param {number} threads */
export function bandOf({ target, poor, ok }, threads) {
  const share = threads / target - 1e-9;
  return threads ? 1 + [poor, ok, 1].filter((limit) => share > limit).length : 0;
}

/** Each rank's threads at work, probe by probe. @param {Timeline} timeline */
function momentsOf({ stretches, facets, threads }) {
  /** @type {Map<number, {step: number, moments: Map<number, number[]>}>} */
  const runs = new Map();
  stretches.facet.forEach((facet, i) => {
    const { takes_part, run, probe_s } = threads[facets.thread[facet]];
    if (!takes_part) return;
    const { moments } = entry(runs, run, () => ({ step: probe_s, moments: new Map() }));
    const first = stretches.first[i];
    for (let probe = first; probe < first + stretches.count[i]; probe++) {
      const moment = entry(moments, probe, () => [0, 0]);
      if (facets.state[facet] !== WORK) continue;
      moment[0] += stretches.on_cpu[i];
      moment[1] += stretches.on_cpu[i] + stretches.preempted[i];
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
export function histogramsOf({ run, range }) {
  const whole = run.overview.histograms;
  if (!range || !whole.cpu_usage.length) return whole;
  const [cpu_usage, concurrency] = [0, 1].map(() => whole.cpu_usage.map(() => 0));
  const { ranks } = run.timeline;
  const runs = momentsOf(run.timeline);
  for (const rank of ranks) {
    const { step, moments } = runs.get(rank.run) ?? { step: 0, moments: new Map() };
    const each = (rank.ended_s - rank.began_s) / moments.size / ranks.length;
    for (const [probe, [onCpu, running]] of moments) {
      const time = (each * overlap(range, probe * step, (probe + 1) * step)) / step;
      if (!time) continue;
      add(cpu_usage, onCpu / probeWhole, time);
      add(concurrency, running / probeWhole, time);
    }
  }
  return { cpu_usage, concurrency };
}
