// The server's one event stream, as messages.

/** @typedef {{kind: "pulse" | "controller" | "lost", data?: any}} Told */

/** @param {(told: Told) => void} tell */
export function follow(tell) {
  const source = new EventSource("/app/live");
  for (const kind of /** @type {const} */ (["pulse", "controller"])) {
    source.addEventListener(kind, (event) => tell({ kind, data: JSON.parse(event.data) }));
  }
  source.addEventListener("error", () => {
    tell({ kind: "lost" });
    // It retries by itself after a break, but not after a refusal.
    if (source.readyState === EventSource.CLOSED) setTimeout(follow, 3000, tell);
  });
}
