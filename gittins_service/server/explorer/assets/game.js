// The prior and horizon, which the heat map and the curves share.

import { byId } from "./dom.js";
import * as parse from "./parse.js";

export const gameInputs = [byId("prior"), byId("horizon")];

export const readGame = (form) => ({
  prior: form.read(byId("prior"), parse.prior, "policy.prior"),
  horizon: form.read(byId("horizon"), parse.positiveCount, "policy.horizon", "horizon"),
});
