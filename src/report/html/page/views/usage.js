// The histograms of CPU usage and concurrency, with sliders for their bands.
import { card, fill, h, note } from "page/dom.js";
import { counted, instant, number, seconds, sentence, share } from "page/format.js";
import { bandOf, BANDS, histogramsOf } from "page/model/histograms.js";
import { largest, sum } from "page/numbers.js";
import { numbersIn, remember } from "page/route.js";
import { legend } from "page/widgets/bars.js";
import { axisTo, barTicks, chart, pillar } from "page/widgets/charts.js";
import { slider } from "page/widgets/controls.js";
import { tipText } from "page/widgets/tip.js";

const KINDS = /** @type {const} */ ([
  ["cpu_usage", "CPU usage", "threads at work and on a CPU"],
  ["concurrency", "Concurrency", "threads at work, on a CPU or waiting for one"],
]);

/** @param {Histograms} both @param {typeof KINDS[number]} kind @param {Bands} bands */
function histogram(both, [key, title, caption], bands) {
  const times = both[key];
  const y = axisTo(largest([...both.cpu_usage, ...both.concurrency]), instant);
  const mean = sum(times.map((time, threads) => time * threads)) / sum(times);
  const pieces = BANDS.map((name, band) => ({ name: sentence(name), colour: `band-${name}`,
    value: sum(times.filter((_, threads) => bandOf(bands, threads) === band)) }));
  return h("div", { "data-histogram": key },
    h("h3", {}, title, h("span", {}, `${mean.toFixed(1)} of ${number(bands.target)} on average`)),
    chart({ label: title, x: barTicks([...times.keys()]), y: y.ticks, caption },
      times.map((time, threads) =>
        pillar(threads / times.length, (threads + 1) / times.length,
          { "data-value": time, tip: () => tipText(counted(threads, "thread"),
            `for ${seconds(time)}, ${share(time / sum(times))} of the time`) },
          [{ height: time / y.top, colour: pieces[bandOf(bands, threads)].colour }]))),
    legend(pieces, true));
}

/** @param {Slice} slice */
export function usageCard(slice) {
  const given = slice.run.overview.histograms;
  const both = histogramsOf(slice);
  if (!(sum(both.cpu_usage) > 0)) return null;
  let [target, poor, ok] = numbersIn("bands", 3) ?? [given.target, given.poor, given.ok];
  const charts = h("div", { class: "halves" });
  const moved = (/** @type {number[]} */ ...bands) => {
    [target, poor, ok] = bands;
    remember({ bands: bands.join(",") });
    draw();
  };
  const shares = { min: 0, max: 1, step: 0.01 };
  const most = Math.max(given.target, both.cpu_usage.length - 1, 2);
  const sliders = [
    slider("Target", { min: 1, max: most, step: 1 }, (value) => moved(value, poor, ok)),
    slider("Poor up to", shares, (value) => moved(target, value, Math.max(ok, value))),
    slider("Ok up to", shares, (value) => moved(target, Math.min(poor, value), value)),
  ];
  function draw() {
    fill(charts, KINDS.map((kind) => histogram(both, kind, { target, poor, ok })));
    sliders[0].show(target, counted(target, "thread"));
    sliders[1].show(poor, share(poor));
    sliders[2].show(ok, share(ok));
  }
  draw();
  return card("How many threads worked at once", "elapsed time; spinning is not work", charts,
    !slice.narrowed && given.explanation && note(given.explanation),
    h("div", { class: "sliders" }, sliders.map(({ element }) => element)));
}
