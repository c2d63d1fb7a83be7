// The copies of the codex that were made before something was deleted, replaced or upgraded.

import { get, post } from "../core/api.js";
import { lastly } from "../core/live.js";
import { spoken } from "../core/words.js";
import { leaveFor } from "../shell/notices.js";
import { button, panel, table } from "./controls.js";
import { confirmed } from "./dialogs.js";

/** @typedef {{name: string, why: string, made_at: string, size: number}} Copy */

const momentOf = (/** @type {Copy} */ copy) => new Date(copy.made_at).toLocaleString();

export async function keptCopies() {
  /** @type {Copy[]} */
  const copies = await get("/api/backup/kept");
  const rows = copies.map((copy) => [
    momentOf(copy),
    copy.why === "replaced" ? "Before restoring" : spoken(copy.why.replaceAll("-", " ")),
    `${(copy.size / 2 ** 20).toFixed(1)} MB`,
    button("Go back to it", () => goBackTo(copy)),
  ]);
  return (
    rows.length > 0 && panel("Copies kept for you", table("Kept copies", ["Made", "Why", "Size", "Restore"], rows))
  );
}

/** @param {Copy} copy */
async function goBackTo(copy) {
  const about = `Every campaign goes back to ${momentOf(copy)}. The codex as it is now is kept here too.`;
  if (!(await confirmed("Replace the whole codex?", about, "Replace"))) return;
  await lastly(() => post(`/api/backup/kept/${encodeURIComponent(copy.name)}/restore`));
  leaveFor("/", `The codex is as it was at ${momentOf(copy)}.`);
}
