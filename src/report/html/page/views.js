// The list of views.
import { index } from "page/report.js";
import { auditView } from "page/views/audit.js";
import { locksView, tasksView } from "page/views/calls.js";
import { codeView } from "page/views/code.js";
import { compareView } from "page/views/compare.js";
import { gridView } from "page/views/grid.js";
import { loopsView } from "page/views/loops.js";
import { offloadView } from "page/views/offload.js";
import { ranksView } from "page/views/ranks.js";
import { regionView } from "page/views/region.js";
import { scalingView } from "page/views/scaling.js";
import { sharingView } from "page/views/sharing.js";
import { sourceView } from "page/views/source.js";
import { summaryView } from "page/views/summary.js";
import { timelineView } from "page/views/timeline.js";
import { tuningView } from "page/views/tuning.js";

/**
 * @typedef {object} View
 * @property {string} key
 * @property {string} title
 * @property {(slice: Slice) => Content} draw
 * @property {boolean} [wholeRun] Neither a range of time nor a rank applies to it.
 * @property {boolean} [wide] It takes the window's whole width.
 * @property {boolean} [absent]
 */

/** @param {Run} run @returns {View[]} */
export const viewsOf = (run) =>
  [
    { key: "summary", title: "Summary", draw: summaryView },
    { key: "timeline", title: "Timeline", draw: timelineView, wide: true },
    { key: "grid", title: "Grid", draw: gridView, wide: true },
    { key: "region", title: "Regions", draw: regionView },
    { key: "code", title: "Code", draw: codeView, wide: true },
    { key: "source", title: "Source", draw: sourceView, wide: true },
    { key: "loops", title: "Loops", draw: loopsView, wholeRun: true },
    { key: "sharing", title: "Sharing", draw: sharingView, wholeRun: true },
    { key: "locks", title: "Locks", draw: locksView },
    { key: "tasks", title: "Tasks", draw: tasksView },
    { key: "offload", title: "Offload", draw: offloadView, wholeRun: true,
      absent: !run.offload.table.rows.length },
    { key: "ranks", title: "Ranks", draw: ranksView, wholeRun: true,
      absent: run.timeline.ranks.length < 2 && !run.calls.mpi.rows.length },
    { key: "audit", title: "Audit", draw: auditView, wholeRun: true },
    { key: "tune", title: "Tune", draw: tuningView, wholeRun: true, absent: !run.tuning },
    { key: "scaling", title: "Scaling", draw: scalingView, wholeRun: true, absent: !index.scaling },
    { key: "compare", title: "Compare", draw: compareView, wholeRun: true,
      absent: index.runs.length < 2 },
  ].filter((view) => !view.absent);
