// The Offload tab and the devices' rows of the timeline, on libgomp with the stand-in plug-in.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { near, startReading } from "./reader.js";
import { ROOT, workplace } from "./support.js";

const PROGRAMS = join(ROOT, "tests/programs");
const [SOURCE, IMAGE, PLUGIN] =
  ["mappings", "stand_in_image", "stand_in_plugin"].map((name) => join(PROGRAMS, `offload/${name}.c`));
const work = workplace();
work.compile("gcc", SOURCE, "mappings", IMAGE, `-I${PROGRAMS}`);
work.run("gcc", ["-O2", "-shared", "-fPIC", `-I${PROGRAMS}`, PLUGIN, "-o", "libgomp-plugin-nvptx.so.1"]);
const { page, visit, click, tab, rowsOf, valueAt, targetLine, tipAt } = await startReading();

function recorded(scenario, env = { LD_LIBRARY_PATH: work.folder }) {
  work.record(scenario, 2, ["./mappings", scenario], [], env);
  return { file: work.html(scenario), truth: work.json("export", "json", `${scenario}.ompscope`) };
}

const every = recorded("every_construct");
const wasteful = recorded("wasteful");
const total = (rows, key) => rows.reduce((sum, row) => sum + row[key], 0);
const lineOf = (mark) => readFileSync(SOURCE, "utf8").split("\n").findIndex((line) => line.endsWith(mark)) + 1;

test("the tab has the figures of the JSON", async () => {
  await visit(every.file);
  await tab("Offload");
  const { offload, devices } = every.truth;
  for (const key of ["launches", "bytes_to_device", "bytes_from_device"]) {
    assert.equal(await valueAt(`.tiles [data-key="${key}"]`), total(offload, key), key);
    assert.equal(total(await rowsOf("offload"), key), total(offload, key), key);
  }
  near(total(await rowsOf("offload"), "transfer_s"), total(offload, "transfer_s"), "the time in transfers");
  assert.equal(total(await rowsOf("mapped variables"), "bytes_to_device"), total(offload, "bytes_to_device"));
  assert.deepEqual((await rowsOf("devices")).map(({ peak_bytes }) => peak_bytes),
    devices.map(({ peak_bytes }) => peak_bytes));
});

test("each construct and each variable leads to its line", async () => {
  const lines = new Set(every.truth.offload.map(({ line }) => line));
  assert.ok(lines.has(lineOf("// update")));
  for (const table of ["offload", "mapped variables"]) {
    await visit(every.file, "offload");
    const rows = page.locator(`[data-table="${table}"] tbody tr`);
    assert.equal(await rows.getByRole("link").count(), await rows.count());
    const link = rows.getByRole("link").first();
    const line = Number((await link.textContent()).match(/:(\d+)/)[1]);
    await click(link);
    assert.ok(lines.has(line));
    assert.equal(await targetLine(), line);
  }
});

test("needless transfers stand above the tables, with their clause", async () => {
  await visit(wasteful.file, "offload");
  assert.match(await page.innerText('.finding[data-id="device_transfers"]'), /omp target data map\(to:/);
});

test("each device is a row of the timeline", async () => {
  await visit(every.file, "timeline");
  assert.deepEqual(await page.locator(".lane.device .label").allInnerTexts(), ["device 0", "device 1"]);
  await visit(wasteful.file, "timeline");
  assert.match(await tipAt(".lane.device canvas", 0.6), /^device 0 at/);
  assert.ok(await page.$eval(".lane.device canvas", (canvas) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, 1).data.some(Boolean)));
});

test("the tab fits a narrow window", async () => {
  await page.setViewportSize({ width: 400, height: 800 });
  for (const { file } of [every, wasteful]) {
    await visit(file, "offload");
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }
});

test("regions that ran on the host have their finding, and no device", async () => {
  await visit(recorded("computing", {}).file, "offload");
  assert.equal(await page.locator('.finding[data-id="host_fallback"]').count(), 1);
  assert.equal(await page.locator(".tiles").count(), 0);
});

test("a program without target constructs has no such tab", async () => {
  await visit(work.html("stored", join(ROOT, "tests/stored/format-1.ompscope")));
  assert.equal(await page.locator("nav").getByRole("link", { name: "Offload" }).count(), 0);
});
