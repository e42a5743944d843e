// Calls to the public API.

import { askForToken, currentToken, tokenAccepted } from "./token.js";

const RETRIES = 3;
const LONGEST_WAIT_SECONDS = 10;

/** A failed call. `field` and `reason` are there if the server refused one field. */
export class Problem extends Error {
  constructor({ detail, field, reason }) {
    super(detail);
    this.field = field;
    this.reason = reason;
  }
}

/** Relative to this file, so that a proxy's path prefix is kept. */
export const address = (path) => new URL(`../${path}`, import.meta.url).href;

export const get = (path, signal) => call(path, { signal });

export const post = (path, json, signal) =>
  call(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: json,
    signal,
  });

export const indices = (request, signal) => post("v1/index", JSON.stringify(request), signal);

async function call(path, options) {
  const token = currentToken();
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await sendPatiently(address(path), { ...options, headers });
  if (response.status === 401) {
    askForToken(token);
    throw new Problem({ detail: "Enter the server's token at the top of the page." });
  }
  const reply = await response.json().catch(() => null); // a proxy's error page is not JSON
  if (!response.ok || reply === null) {
    throw new Problem({
      detail: `The reply was unreadable (status ${response.status}).`,
      ...reply,
    });
  }
  tokenAccepted(token);
  return reply;
}

async function sendPatiently(url, options) {
  for (let retries = 0; ; retries++) {
    const response = await fetch(url, options).catch(() => {
      throw new Problem({ detail: "The server did not answer." });
    });
    if (response.status !== 503 || retries === RETRIES) return response;
    const seconds = Math.min(
      Number(response.headers.get("Retry-After")) || 1,
      LONGEST_WAIT_SECONDS,
    );
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}
