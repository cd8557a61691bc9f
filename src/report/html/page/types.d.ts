// The data that the C files beside this folder write. A figure that was not measured is null.

type Figure = number | null;
type Values = Record<string, any>;
type Content = Node | string | null | undefined | false | Content[];

// report/table/table.h
interface Column {
  key: string;
  title: string | null;
  unit: string;
  description?: string | null;
  formula?: string | null;
  hidden?: boolean;
  ifAny?: boolean;
  bar?: boolean;
}
interface Mark { flag?: string | null; estimate?: boolean; text?: string | null }
interface Row {
  values: Values;
  marks: Record<string, Mark>;
  strong?: boolean;
  minor?: boolean;
  place?: number;
}
interface Table { title: string | null; columns: Column[]; rows: Row[]; notes: string[] }
interface Tables { headlines: string[]; tables: Record<string, Table> }

interface Place { name: string; function: string; where: string; file: string | null; line: number }
interface Bucket { from_s: number; to_s: number; count: number; total_s: number }
interface Span { from: number; to: number }

interface Finding {
  id: string; place: Place;
  headline: string; evidence: string; remedy: string; source: string; rewritten: string;
  gain_s: number; gain_share: number; predicted_s: number; is_estimate: boolean;
}
interface Findings { rows: Finding[]; caveat: string; leastShare: number }

interface Region {
  title: string; place: Place;
  constructs: Table; slowest: Table; span: Table | null;
  durations: Bucket[]; limits: number[];
}

// analysis/timeline/timeline.h
interface Thread {
  label: string; name: string; number: number; tid: number; rank: number; process: number;
  measured: boolean; counted: boolean; takes_part: boolean; main: boolean; run: number;
  began_s: number; ended_s: number; snapshot_s: number; bucket_s: number;
}
type Ints<Keys extends string> = Record<Keys, Int32Array>;
type Reals<Keys extends string> = Record<Keys, Float32Array>;
interface Timeline {
  from_s: number; to_s: number; clipped: boolean;
  threads: Thread[];
  ranks: { run: number; began_s: number; ended_s: number; threads: number; side_by_side: boolean }[];
  phases: { name: string; paused: boolean; from_s: number; to_s: number }[];
  facets: Ints<"thread" | "site" | "state">;
  parts: Ints<"facet" | "position" | "borrowed"> &
    Reals<"time_s" | "preempted_s" | "blocked_s" | "machine_wait_s" | "useful_s"> &
    Reals<"gain_s" | "count" | "held_s">;
  intervals: Ints<"facet" | "first" | "count" | "on_cpu" | "preempted">;
  sites: Ints<"region" | "place" | "scope" | "outer" | "run"> &
    Reals<"elapsed_s" | "instances" | "parallel_s">;
}

// analysis/code and analysis/annotate
interface Instruction {
  address: string; text: string; target: string; file: number; line: number;
  block: number; depth: number; self: number; total: number; skid: string | null;
}
interface Measure extends Ints<"node" | "thread" | "sample">, Reals<"value"> {
  name: string; title: string; measured: boolean;
  listings: { function: number; instructions: Instruction[] }[];
}
interface CodeFunction {
  name: string; module: string; owner: number; file: number; line: number;
  body: boolean; label: boolean;
}
interface Code {
  measures: Measure[];
  samples: Ints<"node" | "site" | "state" | "bucket"> & Reals<"count" | "instance_s">;
  nodes: Ints<"caller" | "outward" | "function" | "file" | "line">;
  functions: CodeFunction[];
  files: { path: string; changed: boolean; lines: string[] }[];
  sigmas: number;
}

interface Histograms { cpu_usage: number[]; concurrency: number[] }
interface Bands { target: number; poor: number; ok: number }

interface Run {
  overview: {
    lead: {
      command: string; host: string; runtime: string; sampled: boolean;
      started: number; threads: number; cpus: number; status: number; ranks: number;
    } | null;
    document: Tables;
    histograms: Histograms & Bands & { explanation: string | null };
    complete: boolean; estimated: boolean;
  };
  findings: Findings;
  audit: { verdict: string; warnings: string[]; notices: string[] } &
    Record<"sampling" | "scheduling" | "placement" | "machine" | "comparison", Table>;
  regions: { table: Table; details: Region[]; rankWeight: number };
  calls: Record<"locks" | "holders" | "tasks" | "spans" | "mpi", Table> & { sizes: Bucket[][] };
  timeline: Timeline;
  code: Code;
}

// analysis/scaling/scaling.h
interface ScalingPoint {
  threads: number; runs: number; sharesCores: boolean;
  elapsed_s: number; least_s: number; most_s: number; speed_up: number; efficiency: number;
  lost_s: number[];
}
interface Scaling {
  curves: { name: string; points: ScalingPoint[] }[];
  causes: { key: string; title: string; meaning: string }[];
  verdict: string[]; cautions: string[]; findings: Findings;
}

interface Index {
  runs: string[];
  comparisons: (Tables | null)[];
  scaling: Scaling | null;
  vocabulary: {
    states: { name: string; group: string; frame: string; meaning: string }[];
    grid: Table;
    signals: Record<string, { share: number; reason: string }>;
    leastSignal: number; snapshotWhole: number;
  };
}

// What a view draws: a run, and how much of each part and site lies in the chosen range.
interface Slice {
  run: Run;
  range: Span | null;
  partShares: Float64Array;
  siteShares: Float64Array;
}
