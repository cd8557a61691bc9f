// Makes the manual's pictures of the report, from runs of the examples: `npm run screenshot`.
// Each ends above the machine's facts. A busy machine adds findings of its own.
import { join } from "node:path";
import { launch, openTab, ROOT, workplace } from "../tests/browser/support.js";

const WIDTH = 1180;
// The picture's name, its program, the view, and the last thing in it.
const PICTURES = [
  ["report", "examples/galaxy.c", "summary", "main > .halves"],
  ["loops", "tests/browser/kernels.c", "loops", ".finding"],
  ["sharing", "examples/histogram.c", "sharing", ".card:has(.cache-line)"],
];

const work = workplace();
const files = PICTURES.map(([, source]) => {
  const name = /(\w+)\.c$/.exec(source)[1];
  work.compile("gcc", join(ROOT, source), name);
  work.record(name, 2, [`./${name}`]);
  return work.html(name);
});
const browser = await launch();
try {
  const { page, visit } = await openTab(browser,
    { viewport: { width: WIDTH, height: 900 }, deviceScaleFactor: 1.5 });
  for (const [at, [name, , view, last]] of PICTURES.entries()) {
    await visit(files[at], view);
    const { y, height } = await page.locator(last).first().boundingBox();
    await page.screenshot({ path: join(ROOT, `docs/images/${name}.png`), fullPage: true,
      clip: { x: 0, y: 0, width: WIDTH, height: y + height + 15 } });
  }
} finally {
  await browser.close();
}
