// Calls to the server. A failure is an ApiError with the server's own words.

import { announceChange } from "./live.js";
import { asOf, campaign, playthrough, withQuery } from "./start.js";

const OF_A_PLAYTHROUGH = /^\/(api\/campaigns|app\/c)\/[^/]+\/(entries|cards|trackers|story)\b/;
const OF_THE_WORLD = /^\/(?:api\/campaigns|app\/c)\/([^/]+)\/(?:entries|cards|trackers|story|questions|titles|map|playground|controller|tools|scribe|inbox|librarian|suggestions|ingest|keys|summaries|review|feed|traces|wire|markdown|disabled|chats\/[^/]+\/remembered|books\/[^/]+\/tree)\b/;

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if nothing answered. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * A Blob travels as it is, and any other body as JSON.
 * @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal]
 */
export async function request(method, path, body, signal) {
  const add = (/** @type {string} */ name, /** @type {string} */ value) =>
    value && (path += `${path.includes("?") ? "&" : "?"}${name}=${encodeURIComponent(value)}`);
  if (OF_A_PLAYTHROUGH.test(path)) add("playthrough", playthrough());
  if (path.match(OF_THE_WORLD)?.[1] === encodeURIComponent(campaign.name) && !/[?&]as_of=/.test(path)) add("as_of", asOf());
  const raw = body === undefined || body instanceof Blob;
  const headers = { "Content-Type": raw ? "application/octet-stream" : "application/json" };
  const response = await fetch(path, { method, headers, signal, body: raw ? body : JSON.stringify(body) }).catch(() => {
    throw new ApiError("Lorestone doesn't answer. Check that its window is still open, or start it, and try again.", 0);
  });
  if (!response.ok) {
    const failure = await response.json().catch(() => null);
    throw new ApiError(
      failure?.error?.message ?? `Lorestone failed with ${response.status}. Its log says why.`,
      response.status,
    );
  }
  return response;
}

/** @param {string} method @returns {(path: string, body?: unknown, signal?: AbortSignal) => Promise<any>} */
const calling = (method) => async (path, body, signal) => {
  const response = await request(method, path, body, signal);
  const answer = response.status === 204 ? null : await response.json();
  if (method !== "GET" && path.startsWith("/api/")) announceChange();
  return answer;
};

/** @param {string} path @param {import("./start.js").Query} [query] */
export const get = (path, query) => calling("GET")(withQuery(path, query));
export const post = calling("POST");
export const put = calling("PUT");
export const patch = calling("PATCH");
export const remove = calling("DELETE");

/**
 * Posts to a route that tells of its progress, and gives what came of it. The signal cancels the work.
 * @param {string} path @param {Blob} body @param {AbortSignal} signal
 * @param {(step: {task: string, done: number, total: number}) => void} show
 */
export async function follow(path, body, signal, show) {
  const { body: stream } = await request("POST", path, body, signal);
  const reader = stream?.pipeThrough(new TextDecoderStream()).getReader();
  for (let unread = "", piece; (piece = (await reader?.read())?.value) !== undefined; ) {
    const events = (unread + piece).split("\n\n");
    unread = events.pop() ?? "";
    for (const event of events) {
      const [, name, data = "null"] = event.match(/^event: (\w+)\ndata: (.*)$/) ?? [];
      const told = JSON.parse(data);
      if (name === "progress") show(told);
      if (name === "failed") throw new ApiError(told.message, told.status);
      if (name === "done") return announceChange(), told;
    }
  }
  throw new ApiError("Lorestone stopped answering. Its log says why.", 0);
}

/** @param {unknown} error */
export const isConflict = (error) => error instanceof ApiError && error.status === 409;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
