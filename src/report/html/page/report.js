// What all runs in the file share, and the runs themselves, which are unpacked when first shown.
import { readPayload } from "page/payload.js";

/** @type {Index} */
export const index = await readPayload("index");
export const { states, snapshotWhole } = index.vocabulary;

/** @param {string} name */
export const stateNamed = (name) => states.findIndex((state) => state.name === name);
export const WORK = stateNamed("work");

/** @type {Promise<Run>[]} */
const runs = [];

/** @param {number} number */
export const readRun = (number) => (runs[number] ??= readPayload(`run-${number}`).then((run) => {
  run.code.time = run.code.measures.find((/** @type {Measure} */ measure) => "entry" in measure);
  return run;
}));
