// The data that the C files beside this folder write. A figure that was not measured is null.

type Figure = number | null;
type Values = Record<string, any>;
type Content = Node | string | null | undefined | false | Content[];

// query/account.h: each list names slots of an account.
interface Metric { plus: number[]; minus: number[]; per: number[]; perWhole: boolean }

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
  wholeRun?: boolean;
  metric?: Metric | null;
}
interface Mark { flag?: string | null; estimate?: boolean; text?: string | null }
interface Row {
  values: Values;
  marks: Record<string, Mark>;
  depth?: number;
  strong?: boolean;
  minor?: boolean;
  key?: number;
  class?: string;
}
interface Table { title: string | null; columns: Column[]; rows: Row[]; notes: string[] }
interface Tables { headlines: string[]; tables: Record<string, Table> }

interface Place { name: string; function: string; where: string; file: string | null; line: number }
interface Bucket { from_s: number; to_s: number; count: number; total_s: number }
interface Span { from: number; to: number }

interface Finding {
  id: string; place: Place; caller: Place | null;
  headline: string; evidence: string; remedy: string; source: string; rewritten: string;
  gain_s: number; gain_share: number; predicted_s: number;
  variable: string; setting: string; basis: "bound" | "estimate" | "measured"; verb: string;
}
interface Findings { rows: Finding[]; caveat: string; leastShare: number }

interface Region {
  title: string; place: Place;
  constructs: Table; callers: Table; slowest: Table; span: Table | null;
  durations: Bucket[]; limits: number[];
}

type Ints<Keys extends string> = Record<Keys, Int32Array>;
type Reals<Keys extends string> = Record<Keys, Float32Array>;

// query/facts.h and query/group.h. Facts have only the dimensions that they are grouped by.
type Dimension = "process" | "thread" | "site" | "position" | "function" | "duration";
type Facts = Partial<Record<Dimension, ArrayLike<number>>> &
  { slot: ArrayLike<number>; value: Float64Array | number[] };
type LedgerFacts = Ints<"process" | "thread" | "site" | "position" | "slot"> &
  Ints<"time_basis" | "stack_basis" | "part_basis">;
interface Grouping { dimension: Dimension; map: Int32Array | null }
interface Level extends Grouping { labels: string[]; inKeyOrder: boolean; lastKey: number }

// What places the facts in time. Threads, processes and sites are listed by their row ids.
interface Thread {
  label: string; number: number; rank: number; run: number; process: number;
  counted: boolean; takes_part: boolean; main: boolean; is_lane: boolean;
  began_s: number; ended_s: number; snapshot_s: number; bucket_s: number;
}
interface Rank { run: number; rank: number; began_s: number; ended_s: number }
interface Timeline {
  from_s: number; to_s: number; clipped: boolean;
  threads: Thread[];
  ranks: Rank[];
  phases: { name: string; paused: boolean; from_s: number; to_s: number }[];
  processes: Reals<"began_s" | "ended_s">;
  sites: Ints<"process" | "region" | "enclosing" | "passes">;
  entries: Ints<"thread" | "site" | "state" | "passes"> & Reals<"time_s">;
  parts: Reals<"time_s">;
  snapshots: Ints<"entry" | "first" | "count" | "on_cpu" | "preempted">;
  activity: Ints<"site"> & Reals<"from_s" | "to_s" | "count">;
  spans: Reals<"from_s" | "to_s">;
}

// analysis/code and analysis/annotate
interface Skid {
  file: number; line: number; value: number; cause: string; causeFile: number; causeLine: number;
}
interface MeasuredInstructions extends Reals<"self" | "total"> {
  causes: Record<number, string>; // Of skid, by the instruction's position.
  skids: Skid[];
}
interface Instructions extends Ints<"listing" | "frame" | "block" | "depth"> {
  address: string[]; text: string[]; target: string[];
  frames: Ints<"function" | "file" | "line" | "inlined_into">;
  measures: MeasuredInstructions[];
}
interface Measure extends Ints<"node" | "thread" | "sample">, Reals<"value"> {
  name: string; title: string; measured: boolean;
}
interface CodeFunction {
  name: string; module: string; owner: number; file: number; line: number;
  body: boolean; label: boolean;
}
interface Code {
  measures: Measure[];
  time: Measure & Ints<"code_node" | "entry" | "part_basis" | "in_focus">; // One of the measures.
  samples: Ints<"site" | "state" | "bucket"> & Reals<"count" | "instance_s">;
  nodes: Ints<"caller" | "function" | "file" | "line">;
  functions: CodeFunction[];
  files: { path: string; changed: boolean; lines: string[] }[];
  instructions: Instructions;
  kernelLabel: string; sigmas: number;
}

interface Histograms { cpu_usage: number[]; concurrency: number[] }
interface Bands { target: number; poor: number; ok: number }

// What `tune --format json` prints, and the text of its patch.
interface Tuning {
  trials: Values[]; notes: string[]; patch: string | null; patchPath: string | null;
  result: Record<"pairs" | "baseline_s" | "tuned_s" | "gain_s" | "margin_s", number> &
    Record<"environment" | "flags" | "build", string | null> & { confirmed: boolean; checked: boolean };
}

interface DeviceTrack {
  device: number; rank: number; run: number;
  intervals: [from: number, to: number, operation: string, place: number][];
}
interface Offload extends Record<"total" | "table" | "variables" | "devices", Table> {
  tracks: DeviceTrack[]; places: string[];
}

interface Run {
  overview: {
    lead: {
      command: string; host: string; runtime: string; sampled: boolean;
      started: number; threads: number; cpus: number; status: number; ranks: number;
    } | null;
    document: Tables;
    histograms: Histograms & Bands & { explanation: string | null };
    slowestRank: number | null; complete: boolean; estimated: boolean;
  };
  findings: Findings;
  audit: { verdict: string; warnings: string[]; notices: string[] } &
    Record<"sampling" | "scheduling" | "placement" | "machine" | "comparison", Table>;
  loops: { table: Table; roofs: Table; details: { accesses: Table; intensity: Figure }[] };
  sharing: { table: Table; accesses: Table[] };
  regions: { table: Table; details: Region[]; rankWeight: number };
  calls: Record<"locks" | "holders" | "tasks" | "spans" | "mpi", Table> & {
    sizes: Bucket[][];
    waiters: { held: number; waited: number; share: number; threads: number[] }[];
  };
  offload: Offload;
  tuning: Tuning | null;
  timeline: Timeline;
  facts: {
    rows: LedgerFacts & Reals<"value">;
    by: Record<"region" | "place" | "position" | "caller" | "run" | "team", Grouping>;
    levels: Record<string, Level>;
    focused: boolean;
  };
  code: Code;
}

// analysis/scaling/scaling.h
interface ScalingPoint {
  threads: number; runs: number; sharesCores: boolean;
  elapsed_s: number; least_s: number; most_s: number; speed_up: number; efficiency: number;
  lost_s: number[];
}
interface ScalingCurve { place: Place; bestThreads: number; points: ScalingPoint[] }
interface Scaling {
  curves: ScalingCurve[]; // The first is the program's.
  functions: Table;
  causes: { key: string; title: string; meaning: string }[];
  verdict: string[]; cautions: string[]; findings: Findings;
}

interface Index {
  runs: string[];
  comparisons: (Tables | null)[];
  scaling: Scaling | null;
  vocabulary: {
    states: { name: string; group: string; frame: string; meaning: string }[];
    pieces: { name: string; colour: string; meaning: string; metric: Metric }[];
    preemptedWork: Metric; workPartCount: number;
    grid: Table;
    slotCount: number; stateSlotCount: number; timeSlots: number[]; capacity: Metric;
    signals: Record<string, { share: number; reason: string }>;
    leastSignal: number; snapshotWhole: number;
  };
}

// What a view draws: a run, with its facts and its rows of thread time narrowed to `covered` and `rank`.
interface Slice {
  run: Run;
  range: Span | null; // What the reader chose.
  covered: Span | null; // That, or else the range that the page was written with.
  rank: Rank | null; // What the reader chose.
  ranks: Rank[]; // That one, or else all.
  narrowed: boolean; // The reader chose either.
  problems: string[]; // Why a choice does not apply.
  facts: LedgerFacts & { value: Float64Array };
  time: Float64Array;
}
