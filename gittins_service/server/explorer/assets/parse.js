// Numbers as people type them. Whatever could mean two things is refused.

export class Refusal extends Error {}

const GROUPED = /^[1-9]\d{0,2}([,_'\s])\d{3}(\1\d{3})*$/;
const WHOLE = /^\d+(e\+?\d+)?$/i;
const DECIMAL = /^((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i; // no 050: it may be the end of 1,050
const MOST = 1e12;
const LONGEST_NAME = 256;

export function count(text) {
  const digits = GROUPED.test(text) ? text.replace(/\D/g, "") : text;
  if (!WHOLE.test(digits)) throw new Refusal("Enter a whole number, such as 0 or 1,000.");
  if (Number(digits) > MOST) throw new Refusal("Must be at most 10^12.");
  return Number(digits);
}

export function positiveCount(text) {
  const value = count(text);
  if (value === 0) throw new Refusal("Must be at least 1.");
  return value;
}

export function prior(text) {
  const parts = text.split(/\s*,\s*|\s+/);
  const isPositive = (part) =>
    DECIMAL.test(part) && Number(part) > 0 && Number.isFinite(Number(part));
  if (parts.length !== 2 || !parts.every(isPositive)) {
    throw new Refusal("Enter two positive numbers, such as 0.5, 20.");
  }
  return parts.map(Number);
}

export function share(text) {
  const number = text.replace(/\s*%$/, "");
  // Rounding keeps 0.7% from becoming 0.006999999999999999.
  const value = number === text ? Number(number) : Number((number / 100).toPrecision(15));
  if (!DECIMAL.test(number) || value > 1) throw new Refusal("Enter a share, such as 0.05 or 5%.");
  return value;
}

export function name(text) {
  if (!text) throw new Refusal("Enter a name.");
  if ([...text].length > LONGEST_NAME) throw new Refusal(`Use at most ${LONGEST_NAME} characters.`);
  return text;
}
