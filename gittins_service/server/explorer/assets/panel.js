// A section whose results follow its fields.

import { Problem } from "./api.js";
import { html } from "./dom.js";
import { Form, showErrors } from "./form.js";
import { sentence } from "./format.js";

const TYPING_PAUSE_MS = 200;

/**
 * `read(form)` gives the settings, `ask(settings, signal)` the reply, and `show(reply, settings)`
 * draws it. Results are dimmed from the first keystroke, and hidden while there is an error.
 */
export function livePanel(section, { watch = [], read = () => null, ask, show }) {
  const message = section.querySelector(".message");
  let latest, timer;

  function refresh(delay = 0) {
    latest?.abort();
    clearTimeout(timer);
    latest = new AbortController();
    section.setAttribute("aria-busy", "true");
    timer = setTimeout(update, delay, latest.signal);
  }

  async function update(signal) {
    const form = new Form();
    const settings = read(form);
    if (form.errors.size) return refuse(form.errors);
    showErrors(section, new Map());
    try {
      const reply = await ask(settings, signal);
      if (signal.aborted) return;
      finish("ready");
      show(reply, settings);
    } catch (error) {
      if (!signal.aborted) report(error, form);
    }
  }

  function report(error, form) {
    const input = form.inputAt(error.field);
    if (input)
      return refuse(new Map([[input, sentence(error.reason.replace(/^is /, "this is "))]]));
    const retry = html("button", { type: "button" }, "Try again");
    retry.addEventListener("click", () => refresh());
    finish("failed", sentence(error.message), retry);
    if (!(error instanceof Problem)) reportError(error);
  }

  function refuse(errors) {
    showErrors(section, errors);
    finish("failed", "Correct the marked field to see this.");
  }

  function finish(state, ...content) {
    section.dataset.state = state;
    section.setAttribute("aria-busy", "false");
    message.replaceChildren(...content);
  }

  for (const element of watch) element.addEventListener("input", () => refresh(TYPING_PAUSE_MS));
  refresh();
  return { refresh };
}
