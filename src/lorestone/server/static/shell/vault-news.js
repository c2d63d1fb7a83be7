// Says so when notes that changed in Obsidian have arrived.

import { get } from "../core/api.js";
import { watch } from "../core/live.js";
import { mention } from "./notices.js";

export function tellOfVaults() {
  /** @type {Map<string, string>} */
  const known = new Map();
  const stop = new AbortController();
  /** @param {any[]} vaults */
  const compare = (vaults) => {
    for (const { book_id, name, notice, changed_at } of vaults) {
      const isNews = known.has(book_id) && known.get(book_id) !== changed_at;
      // What was written to the vault is the user's own edit here.
      if (isNews && /^\d+ (added|updated|removed)/.test(notice)) mention(`${name}: ${notice}.`);
      known.set(book_id, changed_at);
    }
  };
  // A token that is limited to campaigns may not list the vaults.
  watch(() => get("/api/vaults"), compare, { signal: stop.signal }).catch(() => stop.abort());
}
