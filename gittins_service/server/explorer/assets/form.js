// Reading fields, and showing errors beside them.

import { byId, html } from "./dom.js";
import { Refusal } from "./parse.js";

/** One reading of a panel's fields. It collects every error, so that all of them show at once. */
export class Form {
  errors = new Map();
  #inputsByPath = new Map();

  /** `paths` are the names under which the server may refuse the value. */
  read(input, parse, ...paths) {
    for (const path of paths) this.#inputsByPath.set(path, input);
    try {
      return parse(input.value.trim());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.errors.set(input, error.message);
      return undefined;
    }
  }

  inputAt(path) {
    return this.#inputsByPath.get(path);
  }
}

const errorsByOwner = new Map();

/** Replaces one owner's errors. Panels share fields, so one must not wipe another's error. */
export function showErrors(owner, errors) {
  const inputs = new Set([...(errorsByOwner.get(owner)?.keys() ?? []), ...errors.keys()]);
  errorsByOwner.set(owner, errors);
  for (const input of inputs) {
    mark(input, [...errorsByOwner.values()].find((each) => each.has(input))?.get(input));
  }
}

function mark(input, message) {
  const id = `${input.id}-error`;
  if (byId(id)?.textContent === message) return; // a screen reader would say it again
  byId(id)?.remove();
  if (message) {
    input.after(html("span", { id, class: "error", role: "alert" }, message));
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-describedby", id);
  } else {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-describedby");
  }
}
