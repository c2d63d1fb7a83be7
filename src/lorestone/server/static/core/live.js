// Keeps what is on the page in step with the codex, whoever changes it.

import { start } from "./start.js";
import { follow } from "./stream.js";

/** @typedef {"change" | "jobs" | "controller" | "reach" | "page" | "imported"} Topic */

const topics = new EventTarget();
let { stamp } = start;
let leaving = false;
/** @type {Set<Promise<unknown>>} */
const loading = new Set();

/** @param {Topic} topic @param {unknown} [detail] */
export function announce(topic, detail) {
  topics.dispatchEvent(new CustomEvent(topic, { detail }));
}

export const announceChange = () => leaving || announce("change");

/**
 * For work that takes this campaign's address away. Nothing is loaded again unless it fails.
 * @template T
 * @param {() => Promise<T>} work
 */
export async function lastly(work) {
  leaving = true;
  await Promise.all(loading);
  return work().catch((error) => {
    leaving = false;
    announceChange();
    throw error;
  });
}

/** @param {Topic} topic @param {(detail: any) => void} listener @param {AbortSignal} [signal] */
export function on(topic, listener, signal) {
  topics.addEventListener(topic, (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
}

export function startLive() {
  if (!("SharedWorker" in window)) return follow(hear);
  new BroadcastChannel("lorestone-live").addEventListener("message", (event) => hear(event.data));
  new SharedWorker(new URL("stream-worker.js", import.meta.url), { type: "module" }).addEventListener("error", () =>
    follow(hear),
  );
}

/** @param {Promise<void>} load */
function track(load) {
  loading.add(load);
  return load.finally(() => loading.delete(load));
}

/** @param {import("./stream.js").Told} told */
function hear({ kind, data }) {
  if (kind === "controller") return announce("controller", data);
  announce("reach", kind === "pulse");
  if (kind === "pulse") announce("jobs", data.jobs);
  if (kind === "pulse" && data.stamp !== stamp) announceChange();
  stamp = data?.stamp ?? "";
}

/**
 * Loads now and after each change, one load at a time, and draws when the answer differs.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(loaded: T) => unknown} draw
 * @param {{signal?: AbortSignal, failed?: (error: unknown) => void}} [options]
 * @returns {Promise<() => Promise<void>>} A way to load again. Only the first load rejects.
 */
export async function watch(load, draw, { signal, failed = () => {} } = {}) {
  let drawn = "";
  let waiting = false;
  const once = async () => {
    waiting = false;
    const loaded = await load();
    const text = JSON.stringify(loaded);
    if (signal?.aborted || text === drawn) return;
    drawn = text;
    await draw(loaded);
  };
  const first = once();
  let last = track(first.catch(() => {}));
  const again = () => {
    if (!waiting) last = last.then(() => (signal?.aborted ? undefined : once())).catch(failed);
    waiting = true;
    return track(last);
  };
  on("change", again, signal);
  await first;
  return again;
}
