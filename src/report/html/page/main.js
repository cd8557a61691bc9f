// Draws the view that the address names.
import { empty, fill, h, keepingFocus } from "page/dom.js";
import { header } from "page/header.js";
import { sliceOf } from "page/model/slice.js";
import { index, readRun } from "page/report.js";
import { currentView, numbersIn, positionIn } from "page/route.js";
import { viewsOf } from "page/views.js";
import { hideTip, startTips } from "page/widgets/tip.js";

const top = h("header", { class: "top" });
const main = h("main");

/** Scrolls to the row that a link was about.
 * @param {Element} row @param {boolean} sameView */
function reveal(row, sameView) {
  const pane = row.closest(".listing");
  const offset = row.getBoundingClientRect().top - (pane?.getBoundingClientRect().top ?? 0);
  if (pane) pane.scrollTop += offset - pane.clientHeight / 3;
  else if (!sameView) row.scrollIntoView({ block: "center" });
}

/** @param {Run} run @param {number} runNumber */
function draw(run, runNumber) {
  const [from, to] = [numbersIn("from", 1)?.[0], numbersIn("to", 1)?.[0]];
  const slice = sliceOf(run, from, to);
  const views = viewsOf(run);
  const view = views.find(({ key }) => key === currentView()) ?? views[0];
  const sameView = main.dataset.view === view.key;
  const scrolled = sameView ? scrollY : 0;
  fill(top, header(slice, runNumber, views, view));
  fill(main, view.draw(slice));
  main.dataset.view = view.key;
  document.title = `${view.title} · ${index.runs[runNumber]} · ompscope`;
  scrollTo(0, scrolled);
  for (const row of main.querySelectorAll(".target")) reveal(row, sameView);
}

async function show() {
  const address = location.hash;
  const runNumber = positionIn("run", index.runs, index.runs.length - 1);
  hideTip();
  try {
    const run = await readRun(runNumber);
    if (address !== location.hash) return;
    keepingFocus(() => draw(run, runNumber));
    main.dataset.address = address;
  } catch (error) {
    fill(main, empty("This view cannot be shown", `${error}`));
    throw error;
  }
}

document.querySelector(".loading")?.remove();
document.body.prepend(top, main);
startTips();
addEventListener("hashchange", show);
await show();
