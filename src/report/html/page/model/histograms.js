// Elapsed time by the number of threads at work, as in analysis/ledger/histograms.h.
import { entry, overlap } from "page/numbers.js";
import { probeWhole, WORK } from "page/report.js";

export const BANDS = ["idle", "poor", "ok", "ideal", "over"];

/** @param {Bands} bands @param {number} threads */
export function bandOf({ target, poor, ok }, threads) {
  const share = threads / target - 1e-9;
  return threads ? 1 + [poor, ok, 1].filter((limit) => share > limit).length : 0;
}

/** Each lead process's threads at work, probe by probe. @param {Timeline} timeline */
function momentsOf({ stretches, facets, threads }) {
  /** @type {Map<number, {step: number, moments: Map<number, number[]>}>} */
  const processes = new Map();
  stretches.facet.forEach((facet, i) => {
    const { counted, leads, process, probe_s } = threads[facets.thread[facet]];
    if (!counted || !leads) return;
    const { moments } = entry(processes, process, () => ({ step: probe_s, moments: new Map() }));
    const first = stretches.first[i];
    for (let probe = first; probe < first + stretches.count[i]; probe++) {
      const moment = entry(moments, probe, () => [0, 0]);
      if (facets.state[facet] !== WORK) continue;
      moment[0] += stretches.on_cpu[i];
      moment[1] += stretches.on_cpu[i] + stretches.preempted[i];
    }
  });
  return processes;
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
  const { leads } = run.timeline;
  const processes = momentsOf(run.timeline);
  for (const lead of leads) {
    const { step, moments } = processes.get(lead.process) ?? { step: 0, moments: new Map() };
    const each = (lead.ended_s - lead.began_s) / moments.size / leads.length;
    for (const [probe, [onCpu, running]] of moments) {
      const time = (each * overlap(range, probe * step, (probe + 1) * step)) / step;
      if (!time) continue;
      add(cpu_usage, onCpu / probeWhole, time);
      add(concurrency, running / probeWhole, time);
    }
  }
  return { cpu_usage, concurrency };
}
