/** Calls to Lorestone. */

import { settings } from "./settings.js";

// A controller may take this long. A server that is down refuses at once.
const PATIENCE_MS = 60_000;

/**
 * @param {string} method
 * @param {string} path Below /api/extension.
 * @param {{query?: Record<string, string>, body?: unknown}} [given]
 */
export async function ask(method, path, { query = {}, body } = {}) {
  const { address, token } = settings();
  let response;
  try {
    response = await fetch(`${address.replace(/\/+$/, "")}/api/extension${path}?${new URLSearchParams(query)}`, {
      method,
      headers: { "Content-Type": "application/json", "X-Lorestone-Token": token },
      body: body === undefined ? undefined : JSON.stringify(body, wellFormed),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
  } catch {
    // A browser doesn't tell a page whether a server is down or has refused its origin.
    throw new Error(`No answer from ${address}. Start \`lorestone serve\`, or run \`lorestone pair ${location.origin}\`.`);
  }
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
  return answer;
}

/** SillyTavern can cut a string in the middle of an emoji. */
const wellFormed = (_key, value) => (typeof value === "string" ? (value.toWellFormed?.() ?? value) : value);
