// The exploration bonus over successes and failures, at one round.

import { indices } from "./api.js";
import { Chart, axes, label } from "./chart.js";
import { colour, colourScale } from "./colours.js";
import { byId, svg } from "./dom.js";
import * as format from "./format.js";
import { gameInputs, readGame } from "./game.js";
import { livePanel } from "./panel.js";
import * as parse from "./parse.js";
import { linear, range, ticks, wideningCounts } from "./scales.js";

const MOST_COUNTS = 51; // along each axis, so at most 2,601 states
const KEY_STEPS = 64;
const MOVES = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] };

export function startHeatMap({ onPick }) {
  const [section, round, slider] = ["heat-map", "round", "round-slider"].map(byId);
  const chart = new Chart(section.querySelector(".chart"), onPick);
  slider.addEventListener("input", () => (round.value = format.whole(slider.valueAsNumber)));

  return livePanel(section, {
    watch: [...gameInputs, round, slider],

    read(form) {
      const game = readGame(form);
      const t = form.read(round, parse.count, "t");
      if (t >= game.horizon)
        form.errors.set(round, `Must be below the horizon, ${format.whole(game.horizon)}.`);
      if (game.horizon) slider.max = game.horizon - 1;
      if (t !== undefined) slider.value = t;
      return { game, t };
    },

    async ask({ game, t }, signal) {
      const counts = wideningCounts(t, MOST_COUNTS);
      const states = counts
        .flatMap((successes, row) =>
          counts.map((failures, column) => ({ successes, failures, row, column })),
        )
        .filter(({ successes, failures }) => successes + failures <= t);
      const [successes, failures] = ["successes", "failures"].map((key) =>
        states.map((state) => state[key]),
      );
      const answer = await indices(
        { policy: { name: "gittins", ...game }, t, successes, failures },
        signal,
      );
      return {
        counts,
        answer,
        cells: states.map((state, position) => withBonus(state, answer, position)),
      };
    },

    show({ counts, answer, cells }, { game, t }) {
      const ending = t === game.horizon - 1 ? " The last round has no bonus." : "";
      chart.show((width, height) => picture(counts, cells, width, height));
      const extent = counts.length > t ? "Every state" : "States sampled at widening steps,";
      section.querySelector(".note").textContent =
        `${extent} at t = ${format.whole(t)}.\nIndices ${format.provenance(answer)}.${ending}`;
    },
  });
}

function withBonus(state, answer, position) {
  const [index, alpha, beta] = [answer.index, answer.alpha, answer.beta].map(
    (list) => list[position],
  );
  const mean = alpha / (alpha + beta);
  // An exact table holds float32, whose rounding would pass for a bonus in the last round.
  const bonus = index - mean > index * 2 ** -23 ? index - mean : 0;
  return { ...state, index, mean, bonus };
}

function picture(counts, cells, width, height) {
  const frame = { left: 42, right: width - 66, top: 30, bottom: height - 44 };
  const cellWidth = (frame.right - frame.left) / counts.length;
  const cellHeight = (frame.bottom - frame.top) / counts.length;
  const x = (column) => frame.left + column * cellWidth;
  const y = (row) => frame.bottom - row * cellHeight;
  const box = ({ row, column }) => ({
    x: x(column),
    y: y(row + 1),
    width: cellWidth,
    height: cellHeight,
  });
  const cellAt = (row, column) => cells.find((cell) => cell.row === row && cell.column === column);
  const scale = colourScale(cells.map((cell) => cell.bonus));
  const labelled = countTicks(counts, width < 420 ? 5 : 10);

  return {
    shapes: [
      svg(
        "g",
        { class: "cells" },
        ...cells.map((cell) =>
          svg("rect", { ...box(cell), fill: colour(scale.level(cell.bonus)) }),
        ),
      ),
      ...axes(frame, {
        across: labelled.map(([column, count]) => [x(column + 0.5), format.compact(count)]),
        up: labelled.map(([row, count]) => [y(row + 0.5), format.compact(count)]),
        acrossTitle: "Failures",
        upTitle: "Successes",
      }),
      ...colourKey(scale, frame, width),
    ],
    first: cells[0],
    at: (left, top) =>
      cellAt(
        Math.floor((frame.bottom - top) / cellHeight),
        Math.floor((left - frame.left) / cellWidth),
      ),
    after(cell, key) {
      const move = MOVES[key];
      return move && (cellAt(cell.row + move[0], cell.column + move[1]) ?? cell);
    },
    describe: (cell) => ({
      x: x(cell.column + 0.5),
      y: y(cell.row + 0.5),
      marks: [svg("rect", { ...box(cell), class: "halo" }), svg("rect", box(cell))],
      facts: [
        ["Successes", format.whole(cell.successes)],
        ["Failures", format.whole(cell.failures)],
        ["Index", format.real(cell.index)],
        ["Mean", format.real(cell.mean)],
        ["Bonus", format.real(cell.bonus)],
      ],
    }),
  };
}

/** Round counts, each with its place among the sampled ones, which may lie between two cells. */
function countTicks(counts, wanted) {
  const last = counts.at(-1);
  const factors = last < 5000 ? [1, 2, 5] : [1];
  const byDecade = range(13).flatMap((power) => factors.map((factor) => factor * 10 ** power));
  const marks = last < 100 ? ticks(0, last, wanted, 1) : [0, ...byDecade];
  const kept = [];
  for (const count of marks.filter((mark) => mark <= last)) {
    const above = counts.findIndex((sampled) => sampled >= count);
    const place = above && linear(counts[above - 1], counts[above], above - 1, above)(count);
    const isClear = !kept.length || place - kept.at(-1)[0] >= (0.7 * counts.length) / wanted;
    if (isClear) kept.push([place, count]);
  }
  return kept;
}

function colourKey(scale, { right, top, bottom }, width) {
  const y = (level) => bottom - level * (bottom - top);
  const height = (bottom - top) / KEY_STEPS;
  const band = (step) =>
    svg("rect", {
      x: right + 14,
      y: y((step + 1) / KEY_STEPS),
      width: 10,
      height,
      fill: colour((step + 0.5) / KEY_STEPS),
    });
  return [
    svg("g", { class: "key" }, ...range(KEY_STEPS).map(band)),
    ...scale.ticks.map((value) =>
      label(right + 29, y(scale.level(value)), "start", format.brief(value)),
    ),
    label(width, top - 16, "end", scale.isLogarithmic ? "Bonus, log scale" : "Bonus", {
      class: "title",
    }),
  ];
}
