// Lore in and out as files, and the whole codex as a backup.

import { get, put, request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { lastly, on } from "../core/live.js";
import { campaign, REST, withQuery } from "../core/start.js";
import {
  button,
  checkbox,
  field,
  fileButton,
  folded,
  form,
  input,
  panel,
  select,
  submit,
  table,
  when,
} from "../parts/controls.js";
import { confirmed } from "../parts/dialogs.js";
import { playthroughs } from "../parts/playthroughs.js";
import { icon } from "../parts/icons.js";
import { importFiles, undoImport } from "../parts/importing.js";
import { keptCopies } from "../parts/kept-copies.js";
import { worded } from "../parts/messages.js";
import { tavernFolder } from "../parts/tavern-folder.js";
import { leaveFor, tell } from "../shell/notices.js";

const FORMATS = [
  ["sillytavern", "SillyTavern World Info"],
  ["campaign", "The whole campaign, for another Lorestone"],
  ["obsidian", "Obsidian notes, as a ZIP"],
  ["csv", "A spreadsheet (CSV)"],
  ["card", "Into a PNG character card"],
  ["character-book-v2", "Character book, version 2"],
  ["character-book-v3", "Character book, version 3"],
  ["dynamodb", "A script that fills a DynamoDB table"],
];

const STORY = [
  ["", "What it seems to be"],
  ["true", "A story in chapters"],
  ["false", "No story"],
];

/** @param {import("../core/router.js").Page} page */
export default async function files(page) {
  const books = await get(`${REST}/books`);
  page.head("Import and export", "Your world is yours to take anywhere.");
  page.add(
    h("div.pair", importing(), exporting(books, await playthroughs())),
    h("section.panel", folded("Bring it all from SillyTavern", () => tavernFolder("codex"))),
    await pastImports(page.signal),
    backingUp(),
    await keptCopies(),
  );
}

function importing() {
  const [into, book, story, dry] = [
    input("into", { value: campaign.sample ? "" : campaign.name }),
    input("book"),
    select("story", STORY),
    checkbox("dry_run"),
  ];
  const take = (/** @type {File[]} */ chosen) =>
    importFiles(chosen, { into: into.value.trim(), book: book.value.trim(), story: story.value, dry_run: dry.checked });
  return panel(
    "Import",
    h(
      "div.dropzone",
      icon("files"),
      h(
        "p",
        "Drop files anywhere: lorebooks, character cards, PDF, Word, EPUB, web pages, wiki exports, chat logs, " +
          "spreadsheets, Markdown, text, or a vault as a ZIP.",
      ),
      fileButton("Choose files", take, { multiple: true, class: "primary" }),
    ),
    h(
      "div.fields",
      field("Into the campaign", into, "A new name makes one."),
      field("Into the book", book, "Empty is the file's own."),
      field("A document is", story, "A story can be seen as of a chapter."),
    ),
    field("Only show what would change", dry, "These apply to files that you choose."),
  );
}

/** @param {AbortSignal} signal */
async function pastImports(signal) {
  const list = h("div");
  const show = async () => {
    const rows = (await get(`${REST}/imports`)).map((/** @type {any} */ past) => {
      const undo = async () => {
        const done = await undoImport(campaign.name, past.id);
        if (done) tell(done);
        await show();
      };
      return [past.file, past.book ?? "", when(past.made_at), button("Undo", undo, { class: "small" })];
    });
    list.hidden = !rows.length;
    fill(
      list,
      rows.length > 0 && panel("Latest imports", table("Latest imports", ["File", "Book", "When", "Undo"], rows)),
    );
  };
  on("imported", show, signal);
  await show();
  return list;
}

/** @param {any[]} books @param {string[][]} stories */
function exporting(books, stories) {
  const card = input("card", { type: "file", accept: "image/png" });
  const [cardField, warnings] = [field("The card", card, "Its book is replaced, in a copy."), h("ul.warnings")];
  const format = select("format", FORMATS, { onchange: () => showCard() });
  const showCard = () => (card.required = !(cardField.hidden = format.value !== "card"));
  const run = async (/** @type {Record<string, string>} */ { book, playthrough }) => {
    const response = await (card.required
      ? request("POST", withQuery(`${REST}/export/card`, { book, playthrough }), card.files[0])
      : request("GET", withQuery(`${REST}/export`, { format: format.value, book, playthrough })));
    fill(
      warnings,
      JSON.parse(response.headers.get("Lorestone-Warnings") ?? "[]").map((/** @type {string} */ warning) =>
        h("li", worded(warning)),
      ),
    );
    const name = decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "lore");
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  showCard();
  return panel(
    "Export",
    form(
      run,
      field("As", format),
      field("Books", select("book", [["", "All of this campaign's"], ...books.map((each) => [each.id, each.name])])),
      stories.length > 0 && field("Playthrough", select("playthrough", stories)),
      cardField,
      h("div", submit("Download")),
    ),
    warnings,
  );
}

function backingUp() {
  const restore = async (/** @type {File[]} */ [file]) => {
    if (
      !(await confirmed(
        "Replace the whole codex?",
        `Every campaign is replaced by what ${file.name} holds. The codex as it is now is kept in a file beside it.`,
        "Replace",
      ))
    )
      return;
    await lastly(() => put("/api/backup", file));
    leaveFor("/", "The backup is restored. The codex that it replaced is kept under Import and export.");
  };
  return panel(
    "Backup",
    h("p.muted", "One file with every campaign, book, chat and version. It holds no keys."),
    h(
      "div.row",
      h("a.button", { href: "/api/backup", download: true }, "Download a backup"),
      fileButton("Restore a backup", restore, { class: "danger" }),
    ),
  );
}
