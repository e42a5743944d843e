// Numbers and sources as text.

const SOURCES = {
  "exact-table": "an exact table",
  "universal-table": "the universal table",
  solver: "the solver",
  formula: "a formula",
};
const BYTE_UNITS = ["bytes", "kB", "MB", "GB", "TB"];
const compactFormat = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

export const whole = (value) => value.toLocaleString("en");

export const compact = (value) => (value < 1000 ? String(value) : compactFormat.format(value));

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export const beta = (a, b) =>
  `Beta(${[a, b].map((part) => Number(part.toPrecision(15))).join(", ")})`;

/** An infinite index is null in JSON. */
export function real(value, digits = 4) {
  if (value === null) return "∞";
  if (value === 0) return "0";
  return value < 1e-4 ? value.toExponential(digits - 1) : value.toPrecision(digits);
}

/** With no trailing zeros, for ticks and bounds. */
export function brief(value, digits = 12) {
  const rounded = Number(value.toPrecision(digits));
  return rounded > 0 && rounded < 1e-3 ? rounded.toExponential() : String(rounded);
}

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(size) / 3), BYTE_UNITS.length - 1);
  return `${brief(size / 1000 ** power, 3)} ${BYTE_UNITS[power]}`;
}

/** The API gives `source` and `error_bound` as one value for all the states, or as a list. */
export function provenance({ source, error_bound }) {
  const names = [...new Set([source].flat())].map((name) => SOURCES[name] ?? name);
  return `from ${names.join(" and ")}, within ${roundedUp(Math.max(...[error_bound].flat()))}`;
}

/** To two digits. Rounding down would promise too much. */
function roundedUp(bound) {
  const [mantissa, exponent] = bound.toExponential(6).split("e");
  return brief(Number(`${Math.ceil(10 * mantissa) / 10}e${exponent}`));
}

export const sentence = (text) =>
  text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
