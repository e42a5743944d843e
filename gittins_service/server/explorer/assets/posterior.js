// Small plots of Beta densities, on one shared axis. Each is scaled to its own peak.

import { label, polyline } from "./chart.js";
import { svg } from "./dom.js";
import * as format from "./format.js";
import { linear, range, ticks } from "./scales.js";

const SAMPLES = 96;
const HEIGHT = 40;

export function posteriorPlots(arms) {
  const supports = arms.map(visibleSupport);
  const least = Math.min(...supports.map(([low]) => low));
  const most = Math.max(...supports.map(([, high]) => high));
  const x = linear(least, most, 0, 100); // in percent, as the column's width is the browser's choice
  const marks = ticks(least, most, 5).filter((rate) => x(rate) > 4 && x(rate) < 96);

  return arms.map((arm, position) => {
    const outline = density(arm, supports[position]).map(([rate, height]) => [
      10 * x(rate),
      HEIGHT * (1 - 0.92 * height),
    ]);
    const area = polyline([[outline[0][0], HEIGHT], ...outline, [outline.at(-1)[0], HEIGHT]]);
    return svg(
      "svg",
      {
        class: arm.isChosen ? "chosen" : "",
        role: "img",
        "aria-label": format.beta(arm.alpha, arm.beta),
      },
      ...marks.map((rate) =>
        svg("line", { class: "grid", x1: `${x(rate)}%`, x2: `${x(rate)}%`, y2: HEIGHT }),
      ),
      svg(
        "svg",
        { viewBox: `0 0 1000 ${HEIGHT}`, height: HEIGHT, preserveAspectRatio: "none" },
        svg("path", { d: area }),
      ),
      ...marks.map((rate) => label(`${x(rate)}%`, HEIGHT + 10, "middle", format.brief(rate))),
    );
  });
}

/** The 95% interval, widened to take in the tails. */
function visibleSupport({ interval: [low, high] }) {
  const margin = Math.max((high - low) / 3, 1e-13);
  return [Math.max(low - margin, 0), Math.min(high + margin, 1)];
}

/** Samples stop short of the ends, where the density may be infinite. */
function density({ alpha, beta }, [low, high]) {
  const rates = range(SAMPLES).map((step) => low + ((step + 0.5) / SAMPLES) * (high - low));
  const logs = rates.map((rate) => (alpha - 1) * Math.log(rate) + (beta - 1) * Math.log1p(-rate));
  const peak = Math.max(...logs);
  return rates.map((rate, step) => [rate, Math.exp(logs[step] - peak)]);
}
