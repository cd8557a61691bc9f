// Records programs, makes their pages, and opens them in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const OMPSCOPE = process.env.OMPSCOPE ?? join(ROOT, "build/bin/ompscope");

/** A scratch folder in which commands run. It is removed when the process ends. */
export function workplace() {
  const folder = mkdtempSync(join(tmpdir(), "ompscope-page-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const run = (program, words, env = {}) =>
    execFileSync(program, words.map(String), { cwd: folder, encoding: "utf8", stdio: "pipe",
      maxBuffer: 1 << 28, timeout: 60_000, env: { ...process.env, LC_ALL: "C.UTF-8", ...env } });
  const ompscope = (...words) => run(OMPSCOPE, words);
  return {
    folder, run, ompscope,
    json: (...words) => JSON.parse(ompscope(...words)),
    compile: (compiler, source, name, ...flags) =>
      run(compiler, ["-O2", "-g", "-fopenmp", source, ...flags, "-lm", "-o", name]),
    /** Writes NAME.ompscope. */
    record: (name, threads, command, options = [], env = {}) =>
      run(OMPSCOPE, ["record", "-q", "-o", `${name}.ompscope`, ...options, "--", ...command],
        { OMP_NUM_THREADS: `${threads}`, OMP_PROC_BIND: "true", ...env }),
    /** Gives the page's file. */
    html(name, ...words) {
      ompscope("html", "-o", `${name}.html`, ...(words.length ? words : [`${name}.ompscope`]));
      return join(folder, `${name}.html`);
    },
  };
}

/** The path of a program that has one of these names; undefined if there is none. */
export const findProgram = (...names) =>
  process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);

export function launch() {
  const executablePath = findProgram("chromium", "chromium-browser");
  assert.ok(executablePath, "chromium is not installed");
  return chromium.launch({ executablePath, chromiumSandbox: process.getuid() !== 0,
    args: ["--disable-gpu", "--disable-background-networking",
      "--host-resolver-rules=MAP * ~NOTFOUND"] });
}

/** Waits until the page shows the view that its address names, canvases included. */
export const settled = (page) =>
  page.evaluate(async () => {
    const deadline = performance.now() + 60_000;
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    while (document.querySelector("main")?.dataset.address !== location.hash) {
      if (performance.now() > deadline) throw new Error(`${location.hash} was not drawn`);
      await frame();
    }
    await frame();
  });

/** A tab that notes each console message, uncaught error, dialog and request in `faults`. */
export async function openTab(browser, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`error: ${error.stack || error.message}`));
  page.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on("request", (request) => {
    const own = request.isNavigationRequest() && request.url().startsWith("file:");
    if (!own && !request.url().startsWith("data:")) faults.push(`request: ${request.url()}`);
  });
  async function visit(file, address = "") {
    await page.goto(`${pathToFileURL(file)}#${address}`);
    await settled(page);
  }
  return { page, faults, visit };
}
