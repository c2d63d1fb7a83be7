// The books of this campaign, those that it could use, and the vaults behind them.

import { get, patch, put, remove } from "../core/api.js";
import { fill, fillKeyed, h } from "../core/dom.js";
import { addressOf, APP, campaign, REST } from "../core/start.js";
import { entries, hueOf } from "../core/words.js";
import { badge, button, field, fileButton, input, select, textarea, toggle } from "../parts/controls.js";
import { ask, confirmed } from "../parts/dialogs.js";
import { importFiles } from "../parts/importing.js";
import { addVault, vaultPart } from "../parts/vaults.js";

const PERMISSIONS = [
  ["read-write", "Read and write"],
  ["read-only", "Read-only: nothing may change it"],
  ["write-only", "Write-only: never recalled"],
];

/** @param {import("../core/router.js").Page} page */
export default async function books(page) {
  const [ours, heading, others] = [h("div.shelf"), h("div"), h("div.shelf")];
  page.head(
    "Books and vaults",
    "A book can serve many campaigns. A vault is a book that follows your Obsidian notes.",
    fileButton("Import a book", importFiles, { multiple: true }),
    button("Follow a vault", addVault, { icon: "add", class: "primary" }),
  );
  page.add(ours, heading, others);
  const load = () =>
    Promise.all(
      ["/api/books", "/app/book-campaigns", "/api/vaults", `${REST}/suggested-books`, `${APP}/cards?limit=0`].map(
        (path) => get(path),
      ),
    );
  await page.watch(load, ([every, served, vaults, suggested, shelf]) => {
    const sizes = new Map(shelf.facets.book);
    /** @type {any[]} */
    const shelved = every.map((/** @type {any} */ book) => ({
      ...book,
      campaigns: served[book.id] ?? [],
      attached: (served[book.id] ?? []).includes(campaign.name),
      size: sizes.get(book.id) ?? 0,
      vault: vaults.find((/** @type {any} */ vault) => vault.book_id === book.id),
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
  });
}

/** @param {any} book */
function drawBook(book) {
  const [route, here] = [`/api/books/${book.id}`, `${REST}/books/${book.id}`];
  const own = book.id === campaign.own_book_id;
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
      (values) => patch(route, values),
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
    ),
  );
}
