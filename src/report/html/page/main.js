// Draws the view that the address names.
import { empty, fill, h, keepingFocus } from "page/dom.js";
import { header } from "page/header.js";
import { sliceOf } from "page/model/slice.js";
import { index, readRun } from "page/report.js";
import { currentView, noteAddress, positionIn } from "page/route.js";
import { noteScrolling, restoreScrolling } from "page/scrolling.js";
import { startTheme } from "page/theme.js";
import { viewsOf } from "page/views.js";
import { hideTip, startTips } from "page/widgets/tip.js";

const top = h("header", { class: "top" });
const main = h("main");

/** @param {Run} run @param {number} runNumber */
function draw(run, runNumber) {
  const slice = sliceOf(run);
  const views = viewsOf(run);
  const view = views.find(({ key }) => key === currentView()) ?? views[0];
  const sameView = main.dataset.view === view.key;
  const scrolled = sameView ? scrollY : null;
  noteAddress();
  fill(top, header(slice, runNumber, views, view));
  fill(main, view.draw(slice));
  Object.assign(main.dataset, { view: view.key, run: runNumber });
  main.classList.toggle("wide", Boolean(view.wide));
  document.title = `${view.title} · ${index.runs[runNumber]} · ompscope`;
  restoreScrolling(main, scrolled);
}

async function show() {
  const address = location.hash;
  const runNumber = positionIn("run", index.runs, index.runs.length - 1);
  hideTip();
  try {
    const run = await readRun(runNumber);
    if (address !== location.hash) return;
    keepingFocus(() => draw(run, runNumber), () => main.querySelector(".target") ?? main);
    main.dataset.address = address;
  } catch (error) {
    fill(main, empty("This view cannot be shown", `${error}`));
    throw error;
  }
}

document.querySelector(".loading")?.remove();
document.body.prepend(top, main);
startTheme();
startTips();
history.scrollRestoration = "manual";
addEventListener("hashchange", ({ oldURL }) => {
  noteScrolling(main, new URL(oldURL).hash);
  show();
});
await show();
