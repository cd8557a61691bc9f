// Narrows the facts and the weights to a range of time, by the same steps as query/shares.c and
// query/samples.c. The reader chooses the range, so this cannot be done beforehand. Those files
// give the reasons for each step.
import { clamp, overlap } from "page/numbers.js";
import { index, stateNamed } from "page/report.js";

/** Sums by basis, and the parts of them that pass a filter.
 * @typedef {{seen: Float64Array, kept: Float64Array}} Evidence */

/** Where each kind of basis starts, as query/facts.h numbers them. @param {Timeline} timeline */
function basesOf({ entries, sites, spans }) {
  const site = entries.site.length;
  const region = site + sites.region.length;
  const span = region + sites.region.length;
  return { site, region, span, count: span + spans.from_s.length };
}

/** @param {number} count @returns {Evidence} */
const noEvidence = (count) => ({ seen: new Float64Array(count), kept: new Float64Array(count) });

/** @param {Evidence} evidence @param {number} at @param {number} seen @param {number} share */
function add(evidence, at, seen, share) {
  evidence.seen[at] += seen;
  evidence.kept[at] += seen * share;
}

/** @param {Evidence} evidence @param {number} at @param {number} ifUnseen */
const shareOf = ({ seen, kept }, at, ifUnseen) => (seen[at] > 0 ? kept[at] / seen[at] : ifUnseen);

/** Adds for a site and for each region around it.
 * @param {Evidence} evidence @param {Timeline} timeline @param {number} site
 * @param {number} seen @param {number} share */
function addAround(evidence, timeline, site, seen, share) {
  const [bases, { sites }] = [basesOf(timeline), timeline];
  add(evidence, bases.site + site, seen, share);
  for (let region = sites.region[site]; region >= 0; region = sites.enclosing[region])
    add(evidence, bases.region + region, seen, share);
}

/** @param {number} from @param {number} to @param {Span} range */
const spanShare = (from, to, range) =>
  (to > from ? overlap(range, from, to) / (to - from) : Number(from >= range.from && from < range.to));

/** @param {Timeline} timeline @param {Span} range */
function countSnapshots(timeline, range) {
  const { snapshots, entries, threads } = timeline;
  const counts = noEvidence(basesOf(timeline).count);
  snapshots.entry.forEach((entry, i) => {
    const { snapshot_s: step, began_s, ended_s } = threads[entries.thread[entry]];
    const [first, count] = [snapshots.first[i], snapshots.count[i]];
    add(counts, entry, count,
      spanShare(Math.max(first * step, began_s), Math.min((first + count) * step, ended_s), range));
  });
  entries.site.forEach((site, entry) =>
    addAround(counts, timeline, site, counts.seen[entry], shareOf(counts, entry, 0)));
  return counts;
}

/** @param {Float64Array} shares @param {Timeline} timeline @param {Evidence} snapshots
 * @param {Span} range */
function shareSites(shares, timeline, snapshots, range) {
  const [bases, { sites, activity, processes }] = [basesOf(timeline), timeline];
  const calls = noEvidence(sites.region.length);
  activity.site.forEach((site, i) =>
    add(calls, site, activity.count[i], spanShare(activity.from_s[i], activity.to_s[i], range)));
  sites.region.forEach((around, site) => {
    const process = sites.process[site];
    const life = spanShare(processes.began_s[process], processes.ended_s[process], range);
    const region = shareOf(snapshots, bases.region + around, shareOf(calls, around, life));
    const own = shareOf(snapshots, bases.site + site, region);
    const isCertain = site === around || region === 0 || region === 1;
    shares[bases.site + site] = isCertain ? region : shareOf(calls, site, own);
  });
}

/** The share of each thread's lifetime that lies in the range.
 * @param {Timeline} timeline @param {Evidence} snapshots @param {Span} range */
function shareLives({ entries, threads }, snapshots, range) {
  const seen = noEvidence(threads.length);
  entries.thread.forEach((thread, entry) =>
    add(seen, thread, snapshots.seen[entry], shareOf(snapshots, entry, 0)));
  return threads.map(({ began_s, ended_s, is_lane }, thread) => {
    const share = spanShare(began_s, ended_s, range);
    return !is_lane || share === 0 || share === 1 ? share : shareOf(seen, thread, share);
  });
}

/** @param {Float64Array} shares @param {Timeline} timeline @param {Evidence} snapshots
 * @param {Span} range */
function shareEntries(shares, timeline, snapshots, range) {
  const [bases, { entries, threads }] = [basesOf(timeline), timeline];
  const [missing, uncertainty] = [0, 1].map(() => new Float64Array(threads.length));
  const lives = shareLives(timeline, snapshots, range);
  entries.thread.forEach((thread, entry) => {
    const life = lives[thread];
    const share = life === 0 || life === 1
      ? life
      : shareOf(snapshots, entry, shares[bases.site + entries.site[entry]]);
    shares[entry] = share;
    missing[thread] += entries.time_s[entry] * (life - share);
    uncertainty[thread] += entries.time_s[entry] * share * (1 - share);
  });
  entries.thread.forEach((thread, entry) => {
    const share = shares[entry];
    if (uncertainty[thread] > 0)
      shares[entry] = clamp(share + (share * (1 - share) * missing[thread]) / uncertainty[thread], 0, 1);
  });
}

/** The share of each basis that lies in a range. @param {Timeline} timeline @param {Span} range */
export function sharesInRange(timeline, range) {
  const [bases, { entries, sites, spans }] = [basesOf(timeline), timeline];
  const shares = new Float64Array(bases.count);
  const snapshots = countSnapshots(timeline, range);
  shareSites(shares, timeline, snapshots, range);
  shareEntries(shares, timeline, snapshots, range);
  const times = noEvidence(bases.count);
  entries.site.forEach((site, entry) =>
    addAround(times, timeline, site, entries.time_s[entry], shares[entry]));
  sites.region.forEach((_, site) => {
    shares[bases.region + site] = shareOf(times, bases.region + site, shares[bases.site + site]);
  });
  spans.from_s.forEach((from, span) => {
    shares[bases.span + span] = spanShare(from, spans.to_s[span], range);
  });
  return shares;
}

/**
 * The values of a measure's rows inside a range.
 * @param {Run} run @param {Measure} measure @param {Span | null} range
 * @param {(row: number) => number} remainderShare Of a row that has no sample.
 */
export function weightsInRange({ timeline, code }, measure, range, remainderShare = () => 0) {
  return Float64Array.from(measure.value, (value, row) => {
    const sample = measure.sample[row];
    if (!range) return value;
    if (sample < 0) return value * remainderShare(row);
    const { bucket_s: width, began_s, ended_s } = timeline.threads[measure.thread[row]];
    const bucket = code.samples.bucket[sample];
    return value *
      spanShare(Math.max(bucket * width, began_s), Math.min((bucket + 1) * width, ended_s), range);
  });
}

/** The thread time of each row, fitted to its entry's time in the range.
 * @param {Run} run @param {Span | null} range @param {Float64Array | null} shares */
export function timeInRange(run, range, shares) {
  const [{ time }, { entries }] = [run.code, run.timeline];
  const values = weightsInRange(run, time, range, (row) => shares?.[time.entry[row]] ?? 0);
  const sums = new Float64Array(entries.site.length);
  time.entry.forEach((entry, row) => entry >= 0 && (sums[entry] += values[row]));
  time.entry.forEach((entry, row) => {
    if (entry < 0) return;
    const wanted = entries.time_s[entry] * (shares?.[entry] ?? 1);
    if (!entries.passes[entry]) values[row] = 0;
    else if (sums[entry] > 0) values[row] *= wanted / sums[entry];
    else if (time.sample[row] < 0) values[row] = wanted;
  });
  return values;
}

/** The site and state of a row of thread time; negative if they are not known.
 * @param {Run} run @param {number} row */
export function whereIs({ code: { time, samples }, timeline: { entries } }, row) {
  const [entry, sample] = [time.entry[row], time.sample[row]];
  if (entry >= 0) return { site: entries.site[entry], state: entries.state[entry] };
  return { site: samples.site[sample] ?? -1, state: samples.state[sample] ?? -1 };
}

/** Cuts the rows of thread time to what passes --focus and --ignore, and gives that share of each
 * basis. @param {Run} run @param {Float64Array} values */
export function sharesByStacks(run, values) {
  const { timeline, code: { time } } = run;
  const [bases, { sites, threads }] = [basesOf(timeline), timeline];
  const idle = stateNamed("idle");
  const [sampled, all] = [noEvidence(bases.count), noEvidence(bases.count)];
  const showsRegion = (/** @type {number} */ row, { site, state } = whereIs(run, row)) =>
    site >= 0 && state !== idle && threads[time.thread[row]].takes_part;
  time.entry.forEach((entry, row) => {
    if (time.sample[row] < 0) return;
    if (entry >= 0) add(sampled, entry, values[row], time.in_focus[row]);
    if (showsRegion(row))
      addAround(sampled, timeline, whereIs(run, row).site, values[row], time.in_focus[row]);
  });
  const shares = new Float64Array(bases.count);
  time.entry.forEach((entry, row) => {
    const { site, state } = whereIs(run, row);
    let share = time.in_focus[row];
    if (time.sample[row] < 0 && entry >= 0) {
      if (state !== idle) share = shareOf(sampled, bases.region + sites.region[site], share);
      shares[entry] = share = shareOf(sampled, entry, share);
    }
    if (showsRegion(row)) addAround(all, timeline, site, values[row], share);
    values[row] *= share;
  });
  sites.region.forEach((around, site) => {
    shares[bases.region + site] = shareOf(all, bases.region + around, 0);
    shares[bases.site + site] = shareOf(all, bases.site + site, shares[bases.region + site]);
  });
  return shares;
}

/** How much more or less of each part of work passes the filters than of its whole entry.
 * @param {Run} run @param {Span | null} range */
export function partFactors(run, range) {
  const [{ time }, { time_s: times }] = [run.code, run.timeline.parts];
  const samples = noEvidence(times.length);
  weightsInRange(run, time, range).forEach((kept, row) => {
    if (time.part_basis[row] >= 0 && time.value[row] > 0)
      add(samples, time.part_basis[row], time.value[row], (time.in_focus[row] * kept) / time.value[row]);
  });
  const mixOf = (/** @type {number} */ basis) => Math.floor(basis / index.vocabulary.workPartCount);
  const [all, mixes] = [0, 1].map(() => noEvidence(mixOf(times.length)));
  samples.seen.forEach((seen, basis) => add(all, mixOf(basis), seen, shareOf(samples, basis, 0)));
  const shares = samples.seen.map((_, basis) => shareOf(samples, basis, shareOf(all, mixOf(basis), 0)));
  shares.forEach((share, basis) => add(mixes, mixOf(basis), times[basis], share));
  return shares.map((share, basis) =>
    (mixes.kept[mixOf(basis)] > 0 ? share / shareOf(mixes, mixOf(basis), 1) : 1));
}
