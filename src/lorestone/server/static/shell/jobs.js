// Background work: its progress in the rail, and waiting for a job's end.

import { ApiError, get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { on } from "../core/live.js";
import { spoken } from "../core/words.js";
import { iconButton } from "../parts/controls.js";
import { warn } from "./notices.js";

/** @typedef {{id: string, kind: string, state: string, task: string, done: number, total: number, error: string, result: any}} Job */

const ASKED_EVERY = 400;

/** @param {Job} job */
export const isActive = (job) => job.state === "queued" || job.state === "running";

/** @param {Job} job */
export function progressOf(job) {
  const label = job.task || spoken(job.kind);
  return h(
    "div.job",
    { "data-key": job.id },
    h("span", label, job.total > 1 && ` ${job.done} of ${job.total}`),
    h("progress", { "aria-label": label, max: job.total || null, value: job.total ? job.done : null }),
    iconButton("close", `Stop: ${label}`, () => post(`/api/jobs/${job.id}/cancel`)),
  );
}

export function jobList() {
  const list = h("div");
  /** @type {Set<string> | undefined} */
  let known;
  on("jobs", (/** @type {Job[]} */ jobs) => {
    // Those that wait have no progress to show.
    const active = ["running", "queued"].flatMap((state) => jobs.filter((job) => job.state === state));
    fill(list, active.slice(0, 3).map(progressOf));
    const failed = jobs.filter((job) => job.state === "failed");
    // Those that failed before this tab opened are the doctor's to tell of.
    for (const job of failed) if (known && !known.has(job.id)) warn(job.error);
    known = new Set(failed.map((job) => job.id));
  });
  return list;
}

/** Shows a job's progress in an element until it ends, and throws if it failed. @param {string} id @param {Element} place @returns {Promise<Job>} */
export async function seeThrough(id, place) {
  try {
    for (;;) {
      const job = await get(`/api/jobs/${id}`);
      if (job.state === "failed") throw new ApiError(job.error, 502);
      if (!isActive(job)) return job;
      fill(place, progressOf(job));
      await new Promise((resume) => setTimeout(resume, ASKED_EVERY));
    }
  } finally {
    fill(place);
  }
}
