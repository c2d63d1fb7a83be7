// One entry, and every version that it has had.

import { get, post } from "../core/api.js";
import { fillKeyed, h } from "../core/dom.js";
import { go } from "../core/router.js";
import { addressOf, playthrough, REST } from "../core/start.js";
import { badge, button, folded, panel, when } from "../parts/controls.js";
import { differences } from "../parts/difference.js";
import { blankEntry } from "../parts/entry-fields.js";
import { makeCanon } from "../parts/playthroughs.js";
import { cardOf, showEntry } from "../parts/reader.js";
import { tellSaved } from "../parts/vaults.js";

const AUTHORS = /** @type {Record<string, string>} */ ({ person: "a person", import: "an import", model: "a model" });
const UNSHOWN = new Set(["extras", "node_id", "source_id"]);

/** @param {import("../core/router.js").Page} page */
export default async function entry(page) {
  const id = page.query.get("id") ?? "-";
  const [place, history, blank] = [h("div.panel"), h("ol.thread"), await blankEntry()];
  let shown = 0;
  page.add(h("div.beside", place, panel("History", history)));
  await page.watch(
    // The history first: of a missing entry it names the id, where the card would speak of a title.
    async () => [await get(`${REST}/entries/${encodeURIComponent(id)}/history`), await cardOf(id)],
    async ([revisions, card]) => {
      page.head(card.label, h("a", { href: addressOf("codex", { playthrough: playthrough() }) }, "Back to the codex"));
      const consult = async () =>
        go(addressOf("librarian", { talk: (await post(`${REST}/librarian`, { entry: id })).id }));
      await showEntry(place, card, [
        card.writable && !card.entry.deleted && button("Revise with the librarian", consult),
        card.unlike_canon && playthrough() && button("Make it canon", () => makeCanon(playthrough(), [id])),
      ]);
      shown = card.entry.version;
      const versions = withWhatWasBefore(revisions, blank).map((each) => ({
        ...each,
        current: each.version === card.entry.version,
        writable: card.writable,
      }));
      fillKeyed(
        history,
        versions.reverse(),
        (each) => String(each.version),
        (each) => drawVersion(each, () => shown),
      );
    },
  );
}

/** Each revision holds only what it changed, so the rest comes from its parent. @param {any[]} revisions @param {Record<string, any>} blank */
function withWhatWasBefore(revisions, blank) {
  const states = new Map();
  return revisions.map((revision) => {
    const before = states.get(revision.parent) ?? blank;
    states.set(revision.version, { ...before, ...revision.changes });
    const fields = Object.entries(revision.changes)
      .filter(([name]) => !UNSHOWN.has(name))
      .map(([name, after]) => ({ name, before: before[name], after }));
    return { ...revision, fields };
  });
}

/** @param {any} revision @param {() => number} shown The version that the page shows. */
function drawVersion({ entry_id, version, author, note, turn_id, created_at, fields, current, writable }, shown) {
  const bringBack = async () => {
    const restored = await post(`${REST}/entries/${entry_id}/restore`, { to_version: version, version: shown() });
    await tellSaved(restored, `Version ${version} is back, as a new version.`);
  };
  return h(
    "li",
    h(
      "div.row.apart",
      h("strong", `Version ${version}`),
      current
        ? badge("current", "good")
        : writable && button("Restore", bringBack, { class: "small", "aria-label": `Restore version ${version}` }),
    ),
    h("p.muted", when(created_at), `, by ${AUTHORS[author]}`, turn_id && " during a reply", note && `: ${note}`),
    fields.length && folded("What changed", () => differences(fields), current && version > 1),
  );
}
