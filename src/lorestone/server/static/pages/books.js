// The books of this campaign, those that it could use, and the vaults behind them.

import { get, patch, post, put, remove } from "../core/api.js";
import { fill, fillKeyed, h } from "../core/dom.js";
import { addressOf, APP, campaign, REST } from "../core/start.js";
import { entries, hueOf } from "../core/words.js";
import { badge, button, field, fileButton, input, panel, select, textarea, toggle } from "../parts/controls.js";
import { ask, confirmed, sendBasedOn } from "../parts/dialogs.js";
import { importFiles } from "../parts/importing.js";
import { addVault, vaultPart } from "../parts/vaults.js";
import { tell } from "../shell/notices.js";

const PERMISSIONS = [
  ["read-write", "Read and write"],
  ["read-only", "Read-only: nothing may change it"],
  ["write-only", "Write-only: never recalled"],
];

/** @param {import("../core/router.js").Page} page */
export default async function books(page) {
  const [ours, heading, others, bin] = [h("div.shelf"), h("div"), h("div.shelf"), h("div")];
  page.head(
    "Books and vaults",
    "A book can serve many campaigns. A vault is a book that follows your Obsidian notes.",
    fileButton("Import a book", importFiles, { multiple: true }),
    button("Follow a vault", addVault, { icon: "add", class: "primary" }),
  );
  page.add(ours, heading, others, bin);
  const load = () =>
    Promise.all(
      [
        "/api/books",
        "/app/book-campaigns",
        "/api/vaults",
        `${REST}/suggested-books`,
        `${APP}/cards?limit=0`,
        "/api/books?deleted=true",
        "/api/campaigns",
      ].map((path) => get(path)),
    );
  await page.watch(load, ([every, served, vaults, suggested, shelf, binned, campaigns]) => {
    const sizes = new Map(shelf.facets.book);
    /** @type {any[]} */
    const shelved = every.map((/** @type {any} */ book) => ({
      ...book,
      campaigns: served[book.id] ?? [],
      attached: (served[book.id] ?? []).includes(campaign.name),
      size: sizes.get(book.id) ?? 0,
      vault: vaults.find((/** @type {any} */ vault) => vault.book_id === book.id),
      memories: campaigns.some((/** @type {typeof campaign} */ each) => each.own_book_id === book.id),
      suggested: suggested.some((/** @type {any} */ each) => each.id === book.id),
    }));
    const rest = shelved.filter((book) => !book.attached);
    fillKeyed(
      ours,
      shelved.filter((book) => book.attached),
      (book) => book.id,
      drawBook,
    );
    fill(heading, rest.length > 0 && h("h2", "Elsewhere in the codex"));
    fillKeyed(others, rest, (book) => book.id, drawBook);
    fill(bin, binned.length > 0 && panel("Books in the bin", binned.map(drawBinned)));
  });
}

/** @param {{id: string}} book */
const restore = (book) => post(`/api/books/${book.id}/restore`);

/** @param {{id: string, name: string}} book */
const drawBinned = (book) =>
  h(
    "div.row.apart",
    h("span", { dir: "auto" }, book.name),
    button("Restore", () => restore(book), { "aria-label": `Restore ${book.name}` }),
  );

/** @param {any} book */
async function putInBin(book) {
  const leaves = book.campaigns.length ? `, and leaves ${book.campaigns.join(", ")}` : "";
  const about = `It goes to the bin with ${book.attached ? entries(book.size) : "its entries"}${leaves}. You can restore it on this page.`;
  if (!(await confirmed(`Delete ${book.name}?`, about, "Delete"))) return;
  await remove(`/api/books/${book.id}`);
  tell(`${book.name} is in the bin.`, { label: "Undo", work: () => restore(book) });
}

/** @param {any} book */
function drawBook(book) {
  const [route, here] = [`/api/books/${book.id}`, `${REST}/books/${book.id}`];
  const own = book.id === campaign.own_book_id;
  const read = { name: book.name, description: book.description, permission: book.permission };
  /** @param {Record<string, string>} values */
  const save = async (values) => {
    const changed = Object.entries(read).filter(([name, was]) => values[name] !== was);
    const fields = Object.fromEntries(changed.map(([name]) => [name, values[name]]));
    const saved = await sendBasedOn(read, (based) => patch(route, { ...fields, ...based }));
    const undo = () => patch(route, { ...Object.fromEntries(changed), base: saved });
    tell(`${saved.name} is saved.`, { label: "Undo", work: undo });
  };
  const edit = () =>
    ask(
      `Edit ${book.name}`,
      [
        field("Name", input("name", { value: book.name, required: true })),
        field(
          "Description",
          textarea("description", { value: book.description }),
          "A model that chooses among books reads this.",
        ),
        field("Permission", select("permission", PERMISSIONS, { value: book.permission })),
      ],
      "Save",
      save,
    );
  const detachFromAll = async () =>
    (await confirmed(
      `Detach ${book.name} from every campaign?`,
      "Also from those that had it before it was attached to all. It stays in the codex.",
      "Detach",
    )) && remove(`${route}/campaigns`);
  const elsewhere = book.campaigns.filter((/** @type {string} */ name) => name !== campaign.name);
  return h(
    "article.panel.book",
    { "aria-label": book.name, "--hue": hueOf(book.id) },
    h(
      "div.row.apart",
      h("h2", { dir: "auto" }, book.name),
      h(
        "label.inline",
        toggle("enabled", book.enabled, (enabled) => patch(route, { enabled })),
        "In use",
      ),
    ),
    h(
      "div.row.tight",
      own && badge("new memories go here", "good"),
      book.vault && badge("vault", "good"),
      book.suggested && badge("suggested", "warn"),
      badge(book.permission),
      book.everywhere && badge("every campaign"),
      book.attached && h("a", { href: addressOf("codex", { book_id: book.id }) }, entries(book.size)),
    ),
    book.description && h("p.prose", { dir: "auto" }, book.description),
    elsewhere.length > 0 && h("small", `${book.attached ? "Also serves" : "Serves"} ${elsewhere.join(", ")}.`),
    h(
      "label.inline",
      toggle("only_when_named", book.only_when_named, (only_when_named) => patch(route, { only_when_named })),
      "Only when named, for spoilers",
    ),
    book.vault && vaultPart(book.vault),
    h(
      "footer.row.tight",
      button("Edit", edit),
      !own &&
        (book.attached
          ? button("Detach", () => remove(here))
          : button("Attach", () => put(here), { class: "primary" })),
      !own &&
        (book.everywhere
          ? button("Detach from all", detachFromAll)
          : button("Attach to all", () => put(`${route}/campaigns`))),
      !book.memories && !book.vault && button("Delete", () => putInBin(book), { class: "danger" }),
    ),
  );
}
