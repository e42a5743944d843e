// The bearer token, for a server that wants one.

import { byId } from "./dom.js";
import { showErrors } from "./form.js";

const KEY = "gittins-token";
const form = byId("sign-in");
const input = byId("token");
let token = withStorage((storage) => storage.getItem(KEY)) ?? null;

export const currentToken = () => token;

export function startSignIn(onToken) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = input.value.trim();
    if (!/^[ -~]+$/.test(typed)) return complain("Enter the token, which is plain ASCII.");
    showErrors(form, new Map());
    token = typed;
    onToken();
  });
}

export function askForToken(refused) {
  if (refused !== token) return; // a late reply about an earlier token
  if (refused) complain("The server refused this token.");
  token = null;
  withStorage((storage) => storage.removeItem(KEY));
  if (form.hidden) {
    form.hidden = false;
    input.focus();
  }
}

export function tokenAccepted(accepted) {
  if (!accepted || accepted !== token || form.hidden) return;
  withStorage((storage) => storage.setItem(KEY, token));
  input.value = "";
  form.hidden = true;
}

function complain(message) {
  showErrors(form, new Map([[input, message]]));
}

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // a browser may block storage; the token then lasts until a reload
  }
}
