// The one switch for memory, with what it costs and how far it has come.

import { get, put } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { on } from "../core/live.js";
import { REST } from "../core/start.js";
import { isActive, progressOf } from "../shell/jobs.js";
import { button, field, toggle } from "./controls.js";

const GIVES =
  "A model keeps the story so far, lasting facts about people, places and promises, and the scene. No reply waits for it, and the feed can undo each write.";

/** @param {import("../core/router.js").Page} page @param {string} [chat_id] Default: the latest chat. */
export async function memorySwitch(page, chat_id) {
  const set = (/** @type {boolean} */ enabled) => put(`${REST}/memory`, { enabled, chat_id });
  const [control, summary, after, progress] = [toggle("memory", false, set), h("p", { role: "status" }), h("div"), h("div")];
  let jobId = "";
  await page.watch(
    () => get(`${REST}/memory`, { chat_id }),
    (status) => {
      control.checked = status.enabled;
      jobId = status.job?.id;
      fill(summary, status.summary);
      const stopped = status.enabled && ["failed", "cancelled"].includes(status.job?.state);
      fill(after, stopped && button("Catch up now", () => set(true)));
      show(status.job);
    },
  );
  /** @param {import("../shell/jobs.js").Job} [job] */
  function show(job) {
    fill(progress, job && isActive(job) && progressOf(job));
  }
  on("jobs", (/** @type {any[]} */ jobs) => show(jobs.find(({ id }) => id === jobId)), page.signal);
  return h("div.stack.tight", field("Memory", control, GIVES), summary, progress, after);
}
