// What waits for a person's yes.

import { get, patch, post } from "../core/api.js";
import { fill, fillKeyed, h } from "../core/dom.js";
import { go } from "../core/router.js";
import { addressOf, REST } from "../core/start.js";
import { count, entries } from "../core/words.js";
import {
  badge,
  button,
  chips,
  empty,
  entryLink,
  kindMark,
  linkButton,
  Refusal,
  select,
  when,
} from "../parts/controls.js";
import { confirmed, sendBasedOn } from "../parts/dialogs.js";
import { differences } from "../parts/difference.js";
import { entryForm } from "../parts/editor.js";
import { flattened } from "../parts/entry-fields.js";
import { worded } from "../parts/messages.js";
import { askForPass } from "../parts/passes.js";
import { keptBack } from "../shell/as-of.js";
import { tell, warn } from "../shell/notices.js";

const PAGE = 30;
const STATES = [
  ["open", "Waiting"],
  ["accepted", "Accepted"],
  ["rejected", "Rejected"],
];
const KINDS = /** @type {Record<string, string>} */ ({
  entry: "new entry",
  update: "update",
  gap: "gap",
  contradiction: "contradiction",
  merge: "duplicate",
  recap: "recap",
  keys: "keys",
  summary: "summary",
  write: "held write",
});

/** @param {import("../core/router.js").Page} page */
export default async function inbox(page) {
  const asked = { state: page.query.get("state") ?? "open", kind: page.query.get("kind") ?? "" };
  let limit = PAGE;
  const [progress, bulk, list, after] = [h("div"), h("div.row.tight"), h("div.stack"), h("div")];
  const narrow = (/** @type {Partial<typeof asked>} */ changes) => {
    page.remember(Object.assign(asked, changes));
    return reload();
  };
  const kinds = select("kind", [["", "Any kind"], ...Object.entries(KINDS)], {
    value: asked.kind,
    "aria-label": "Kind",
    onchange: () => narrow({ kind: kinds.value }),
  });
  page.head(
    "Inbox",
    "What models and checks propose. Nothing changes until you say yes.",
    linkButton("Ask the librarian", addressOf("librarian")),
    button("Look for work", () => askForPass(progress), { class: "primary" }),
  );
  page.add(
    progress,
    h(
      "div.row.apart",
      h(
        "div.row",
        chips("State", STATES, asked.state, (state) => narrow({ state })),
        kinds,
      ),
      bulk,
    ),
    list,
    after,
  );
  const reload = await page.watch(
    () => Promise.all([get(`${REST}/inbox`, { ...asked, limit }), asked.state]),
    async ([{ items, total, kept_back }, state]) => {
      const compared = await Promise.all(items.map(changesOf));
      fillKeyed(
        list,
        items,
        (/** @type {any} */ item) => item.id,
        (item) => drawItem(item, compared[items.indexOf(item)]),
      );
      fill(
        bulk,
        state === "open" &&
          items.length > 1 &&
          ["Accept", "Reject"].map((verb) =>
            button(`${verb} these ${items.length}`, () => decideAll(verb, items, list), { class: "small" }),
          ),
      );
      fill(
        after,
        total > items.length &&
          h(
            "div.row.centre",
            button("Show more", () => ((limit += PAGE), reload())),
          ),
        kept_back > 0 && keptBack("Items"),
        !(total + kept_back) &&
          empty(
            "inbox",
            state === "open" ? "Nothing is waiting" : `Nothing ${state} yet`,
            "Suggested entries, contradictions and gaps arrive here as you play, or when you look for work.",
          ),
      );
    },
  );
}

/** Offers to take a decision back. @param {string} done @param {any[]} items */
function tellDecided(done, items) {
  const ids = items.map((item) => item.id);
  tell(done, { label: "Undo", work: async () => (await post(`${REST}/inbox/reopen`, { ids }), tell("Undone.")) });
}

/** @param {any[]} items */
function binning(items) {
  const titles = items.flatMap((item) => item.bins);
  return titles.length > 0 && `Accepting puts ${entries(titles.length)} in the bin: ${titles.join(", ")}.`;
}

/** @param {string} verb @param {any[]} items @param {Element} list */
async function decideAll(verb, items, list) {
  const typing = list.querySelector("[data-unsaved]")?.closest("article");
  if (typing) throw new Refusal(`You are editing ${typing.ariaLabel}. Save the proposal or cancel first.`);
  const accepting = verb === "Accept";
  const told = ["Those that are on this page.", accepting && binning(items), "You can undo it."];
  if (!(await confirmed(`${verb} ${count(items.length, "item")}?`, told.filter(Boolean).join(" "), verb))) return;
  const versions = Object.fromEntries(items.map((item) => [item.id, item.version]));
  const ids = Object.keys(versions);
  const { done, problems } = await post(`${REST}/inbox/${verb.toLowerCase()}`, accepting ? { ids, versions } : { ids });
  if (done.length) tellDecided(`${count(done.length, "item")} ${verb.toLowerCase()}ed.`, done);
  const [first, ...others] = Object.values(problems);
  if (first) warn(others.length ? `${others.length + 1} items are still waiting. The first: ${first}` : first);
}

/** What accepting would do, entry by entry. @param {any} item */
function changesOf(item) {
  const revising = item.diffs.filter((/** @type {any} */ diff) => !(diff.field === "deleted" && diff.after));
  const byEntry = [...Map.groupBy(revising, (/** @type {any} */ diff) => diff.entry_id ?? diff.title).values()];
  return Promise.all(
    byEntry.map(async (diffs) =>
      h(
        "div.proposed",
        item.changes.length > 1 && h("h3", diffs[0].title),
        await differences(
          diffs
            .filter((each) => each.field !== "node_id")
            .map(({ field, before, after }) => ({ name: field, before, after })),
        ),
      ),
    ),
  );
}

/** @param {any} item @param {HTMLElement[]} changes */
function drawItem(item, changes) {
  const route = `${REST}/inbox/${item.id}`;
  const body = h("div.stack");
  const reopen = () => post(`${route}/reopen`);
  const edit = async () => {
    const [change] = item.changes;
    const entryId = change ? change.entry_id : item.entry_id;
    const base = entryId ? flattened(await get(`${REST}/entries/${entryId}?as_of=${encodeURIComponent(item.as_of)}`)) : { title: item.title };
    /** @type {any} */
    const editing = await entryForm(
      { ...base, ...flattened(change?.fields ?? {}) },
      "Save the proposal",
      async (fields, _values, finish) =>
        finish(await sendBasedOn(editing.base, (based) => patch(route, { fields, ...based }))),
      show,
    );
    fill(body, editing);
    body.querySelector("[name=content]").focus();
  };
  const deciding = () => [
    item.conflict
      ? button("Base it on the entry as it is now", () => patch(route, { rebase: true }), { class: "primary" })
      : button(
          item.changes.length ? "Accept" : "Dealt with",
          async () => tellDecided(`Accepted: ${item.title}`, [await post(`${route}/accept?version=${item.version}`)]),
          { icon: "check", class: "primary" },
        ),
    button("Edit", edit),
    button("Take it to the librarian", async () =>
      go(addressOf("librarian", { talk: (await post(`${REST}/librarian`, { item_id: item.id })).id })),
    ),
    button("Reject", async () => tellDecided(`Rejected: ${item.title}`, [await post(`${route}/reject`)]), {
      class: "quiet",
    }),
  ];
  const show = () =>
    fill(
      body,
      changes,
      item.state === "open" && item.bins.length > 0 && h("p", binning([item])),
      item.conflict && h("p.notice.warn", worded(item.conflict)),
      h(
        "div.row",
        item.state === "open" ? deciding() : button(item.state === "rejected" ? "Reopen" : "Undo and reopen", reopen),
      ),
    );
  show();
  return h(
    "article.panel",
    { "aria-label": item.title },
    h(
      "div.stack.tight",
      h(
        "div.row.tight",
        kindMark(KINDS[item.kind] ?? item.kind),
        item.urgency === "high" && badge("urgent", "bad"),
        item.count > 1 && badge(`raised ${item.count} times`, "warn"),
        h("small", item.source && `from ${item.source}, `, when(item.updated_at)),
      ),
      h("h2", { dir: "auto" }, item.entry_id ? entryLink(item.entry_id, item.title) : item.title),
      h("p", { dir: "auto" }, item.reason),
    ),
    item.passage && h("blockquote", { dir: "auto" }, item.passage),
    h(
      "div.pair",
      item.quotes.map((/** @type {any} */ quote) =>
        h(
          "blockquote",
          { dir: "auto" },
          h("p", quote.text),
          h("small", quote.entry_id ? entryLink(quote.entry_id, quote.source) : quote.source),
        ),
      ),
    ),
    body,
  );
}
