/** SillyTavern's own books: sending them over, and keeping them from going in twice. */

import { ask } from "./server.js";
import { campaign, chooseCampaign, tavern } from "./settings.js";

let taken = new Set();
let active = new Set();

/** @param {string[]} names The books that Lorestone has brought this turn. With none, the native scan is whole. */
export function takeOver(names) {
  taken = new Set(names.map(plain));
}

/** @param {Record<string, {world: string}[]>} lore The lists must be changed in place. */
export function onEntriesLoaded(lore) {
  active = new Set(Object.values(lore).flatMap((entries) => entries.map((entry) => entry.world)));
  for (const entries of Object.values(lore)) {
    const kept = entries.filter((entry) => !taken.has(plain(entry.world)));
    entries.length = 0;
    for (const entry of kept) entries.push(entry);
  }
}

/** Every book that is active in this chat. Gives a line for each. */
export async function sendBooks() {
  await (await import("/scripts/world-info.js")).getSortedEntries();
  if (!active.size) throw new Error("No lorebook is active in this chat.");
  const { name2, groups, groupId, loadWorldInfo } = tavern();
  const name = campaign() || (groups.find((group) => group.id === groupId)?.name ?? name2).replaceAll("/", " ");
  const lines = [];
  for (const book of [...active]) {
    const report = await ask("POST", "/books", { query: { campaign: name, book }, body: await loadWorldInfo(book) });
    chooseCampaign(name);
    lines.push(`${book}: ${report.added} added, ${report.updated} updated.`, ...report.warnings);
  }
  return lines;
}

const plain = (name) => name.trim().replace(/\s+/g, " ").toLowerCase();
