// curl commands to copy.

import { address } from "./api.js";
import { html } from "./dom.js";
import { currentToken } from "./token.js";

const FEEDBACK_MS = 2000;

/** Between single quotes a POSIX shell expands nothing. */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curl(path, { body, output }) {
  return [
    `curl ${quoted(address(path))}`,
    currentToken() && '-H "Authorization: Bearer $GITTINS_TOKEN"',
    body && `-H 'Content-Type: application/json' -d ${quoted(body)}`,
    output && `--fail -o ${quoted(output)}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

export function showCommand(block, command) {
  if (!block.firstChild) block.append(...commandParts(block.dataset.title));
  block.querySelector("pre").textContent = command;
  block.hidden = false;
}

function commandParts(title) {
  const text = html("pre", {
    tabindex: 0,
    role: "group",
    "aria-label": `${title}, as a curl command`,
  });
  const feedback = html("span", { role: "status" });
  const button = html(
    "button",
    { type: "button", "aria-label": `Copy the command: ${title}` },
    "Copy",
  );
  button.addEventListener("click", async () => {
    feedback.textContent = (await copy(text)) ? "Copied" : "Selected: now copy it";
    setTimeout(() => (feedback.textContent = ""), FEEDBACK_MS);
  });
  return [html("div", {}, html("h3", {}, title), feedback, button), text];
}

async function copy(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    // A page on plain HTTP has no clipboard API, unless it is on localhost.
    getSelection().selectAllChildren(element);
    return document.execCommand("copy");
  }
}
