// One state's indices against the round.

import { indices } from "./api.js";
import { Chart, axes, label, polyline } from "./chart.js";
import { byId, svg } from "./dom.js";
import * as format from "./format.js";
import { gameInputs, readGame } from "./game.js";
import { livePanel } from "./panel.js";
import * as parse from "./parse.js";
import { clamp, linear, nearest, range, ticks, wideningCounts } from "./scales.js";

const EVEN_STEPS = 60;
const STEPS_AT_EACH_END = 30;
const LABEL_HEIGHT = 16;
const MOVES = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -Infinity,
  End: Infinity,
};

export function startCurves() {
  const [section, successesInput, failuresInput] = ["curves", "successes", "failures"].map(byId);
  const chart = new Chart(section.querySelector(".chart"));

  const panel = livePanel(section, {
    watch: [...gameInputs, successesInput, failuresInput],

    read(form) {
      const game = readGame(form);
      const successes = form.read(successesInput, parse.count, "successes");
      const failures = form.read(failuresInput, parse.count, "failures");
      if (successes + failures >= game.horizon) {
        const message = `Successes and failures must add up to less than ${format.whole(game.horizon)}.`;
        form.errors.set(successes > failures ? successesInput : failuresInput, message);
      }
      return { ...game, successes, failures };
    },

    async ask({ prior, horizon, successes, failures }, signal) {
      const t = sampleRounds(successes + failures, horizon - 1);
      const policies = [
        { name: "gittins", horizon, prior },
        { name: "bayes-ucb", prior },
        { name: "kl-ucb" },
      ];
      const answers = policies.map((policy) => indices({ policy, t, successes, failures }, signal));
      return { rounds: t, answers: await Promise.all(answers) };
    },

    show({ rounds, answers: [gittins, bayesUcb, klUcb] }) {
      const [alpha, beta] = [gittins.alpha, gittins.beta].map((part) => [part].flat()[0]);
      const series = [
        { name: "Gittins", style: "gittins", values: gittins.index },
        { name: "Bayes-UCB", style: "bayes-ucb", values: bayesUcb.index },
        { name: "KL-UCB", style: "kl-ucb", values: klUcb.index },
        { name: "Mean", style: "mean", values: rounds.map(() => alpha / (alpha + beta)) },
      ];
      chart.show((width, height) => picture(rounds, series, width, height));
      section.querySelector(".note").textContent =
        `Posterior ${format.beta(alpha, beta)}. The shaded gap is the bonus. KL-UCB uses no prior.\n` +
        `Gittins indices ${format.provenance(gittins)}.`;
    },
  });

  function follow({ successes, failures }) {
    successesInput.value = format.whole(successes);
    failuresInput.value = format.whole(failures);
    panel.refresh();
  }

  return { ...panel, follow };
}

/** Densest at the ends: the UCB indices move fastest at the start, and Gittins at the finish. */
function sampleRounds(first, last) {
  const offsets = wideningCounts(last - first, STEPS_AT_EACH_END);
  const rounds = new Set([
    ...range(EVEN_STEPS).map((step) => first + Math.round(((last - first) * step) / EVEN_STEPS)),
    ...offsets.flatMap((offset) => [first + offset, last - offset]),
  ]);
  return [...rounds].sort((left, right) => left - right);
}

function picture(rounds, series, width, height) {
  const values = series.flatMap((each) => each.values);
  const [lowest, highest] = [Math.min(...values), Math.max(...values)];
  const margin = 0.06 * (highest - lowest || highest);
  const [least, most] = [Math.max(lowest - margin, 0), Math.min(highest + margin, 1)];
  const levels = ticks(least, most, 8);
  const longestLevel = Math.max(...levels.map((level) => format.brief(level).length));

  const frame = { left: 14 + 7 * longestLevel, right: width - 78, top: 30, bottom: height - 44 };
  const x = linear(rounds[0], rounds.at(-1), frame.left, frame.right);
  const y = linear(least, most, frame.bottom, frame.top);
  const dot = (each, step) =>
    svg("circle", { class: each.style, cx: x(rounds[step]), cy: y(each.values[step]), r: 3.5 });
  const curve = (each) => polyline(rounds.map((t, step) => [x(t), y(each.values[step])]));
  const [gittins, , , mean] = series;
  const last = rounds.length - 1;

  return {
    shapes: [
      ...levels.map((level) =>
        svg("path", { class: "grid", d: `M${frame.left},${y(level)}H${frame.right}` }),
      ),
      svg("path", { class: "bonus", d: `${curve(gittins)}V${y(mean.values[0])}H${x(rounds[0])}Z` }),
      ...series.map((each) => svg("path", { class: `curve ${each.style}`, d: curve(each) })),
      ...series.slice(0, -1).map((each) => dot(each, last)),
      ...namesAtEnds(series, y, frame),
      ...axes(frame, {
        across: roundTicks(rounds[0], rounds[last], frame.right - frame.left).map(([t, text]) => [
          x(t),
          text,
        ]),
        up: levels.map((level) => [y(level), format.brief(level)]),
        acrossTitle: "Round t",
        upTitle: "Index",
      }),
    ],
    first: 0,
    at: (left) => nearest(rounds.map(x), left),
    after: (step, key) => (key in MOVES ? clamp(step + MOVES[key], 0, last) : undefined),
    describe: (step) => ({
      x: x(rounds[step]),
      y: y(mean.values[0]),
      marks: [
        svg("path", { d: `M${x(rounds[step])},${frame.top}V${frame.bottom}` }),
        ...series.map((each) => dot(each, step)),
      ],
      facts: [
        ["Round", format.whole(rounds[step])],
        ...series.map((each) => [each.name, format.real(each.values[step])]),
      ],
    }),
  };
}

/** Short labels such as 20K, unless they would all read the same. */
function roundTicks(first, last, pixels) {
  const isWide = last - first > last / 10;
  const text = isWide ? format.compact : format.whole;
  return ticks(first, last, pixels / (isWide ? 45 : 110), 1).map((t) => [t, text(t)]);
}

/** Each curve's name beside its end, moved down where two would collide. */
function namesAtEnds(series, y, frame) {
  let above = -Infinity;
  return series
    .map((each) => ({ ...each, end: Math.round(y(each.values.at(-1))) }))
    .sort((upper, lower) => upper.end - lower.end)
    .map(({ name, style, end }) => {
      above = Math.max(end, above + LABEL_HEIGHT);
      return label(frame.right + 9, above, "start", name, { class: `name ${style}` });
    });
}
