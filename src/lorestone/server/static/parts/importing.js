// Importing files, and saying what came of each.

import { follow, get, isConflict, messageOf, patch, post, request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { announce } from "../core/live.js";
import { currentPage } from "../core/router.js";
import { addressOf, campaign, withQuery } from "../core/start.js";
import { count, figure } from "../core/words.js";
import { chooseCategories } from "./categories.js";
import { button, field, input, linkButton, select, toggle } from "./controls.js";
import { ask, confirmed, openDialog } from "./dialogs.js";
import { worded } from "./messages.js";

/** @typedef {{into?: string, book?: string, dry_run?: boolean, story?: string}} Options */

const MAY_BE_A_WIKI = /\.(xml|7z|bz2|gz)$/i;

/** @param {File[]} files @param {Options} [options] */
export async function importFiles(files, options = {}) {
  const into = options.into || (await chooseCampaign(files[0]));
  if (!into) return;
  const places = files.map((file) => h("section.stack.tight", h("h3", file.name), h("p.muted", "Waiting")));
  const stopping = new AbortController();
  const actions = h("div.row.end", button("Stop", () => stopping.abort()));
  const dialog = openDialog(
    options.dry_run ? "What an import would do" : "Import",
    h("div.stack", { role: "status" }, places),
    actions,
  );
  let landed = "";
  for (const [place, file] of files.entries()) {
    const show = (/** @type {import("../core/dom.js").Child} */ told) => fill(places[place], h("h3", file.name), told);
    show(progressOf({ task: `Opening ${file.name}`, done: 0, total: 0 }));
    const stopped = h("p", "Stopped. Nothing of it was imported.");
    show(
      await send(file, into, options, stopping.signal, (step) => show(progressOf(step))).then(
        (report) => (report ? ((landed = report.campaign), reportOf(report)) : stopped),
        (error) => (stopping.signal.aborted ? stopped : h("p.problem", worded(messageOf(error)))),
      ),
    );
  }
  announce("imported");
  const elsewhere = landed && landed !== campaign.name && !options.dry_run;
  fill(
    actions,
    // The guided visit goes on in the campaign that the files went to.
    !(elsewhere && currentPage() === "welcome") && button("Done", () => dialog.close()),
    elsewhere && linkButton(`Open ${landed}`, addressOf(currentPage() === "welcome" ? "welcome" : "codex", {}, landed), "primary"),
  );
}

/** A file may have nothing to do with the campaign that is open. @param {File} file */
async function chooseCampaign(file) {
  const value = file.name
    .replace(/\.[^.]*$/, "")
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "")
    .toLowerCase();
  const there = (await get("/api/campaigns")).map((/** @type {any} */ each) => [each.name, each.name]);
  const name = input("name", { value });
  const nameField = field("Its name", name);
  const into = select("into", [["", "A new campaign"], ...there], { onchange: () => showName() });
  const showName = () => (name.required = !(nameField.hidden = Boolean(into.value)));
  // Someone's own lore seldom belongs in the sample.
  into.value = campaign.sample ? "" : campaign.name;
  showName();
  const chosen = () => into.value || name.value.trim();
  return ask("Import into which campaign?", [field("Campaign", into), nameField], "Import", chosen);
}

/**
 * Says what it would take, and asks.
 * @param {string} into @param {string} id @returns {Promise<string | undefined>} What was done, if anything.
 */
export async function undoImport(into, id) {
  const route = `/api/campaigns/${encodeURIComponent(into)}/imports/${id}/undo`;
  const plan = await post(withQuery(route, { dry_run: true }));
  if (await confirmed(`Undo the import of ${plan.file}?`, plan.summary, "Undo the import"))
    return `Undone. ${(await post(route)).summary}`;
}

/** @typedef {{task: string, done: number, total: number}} Step */

/** @param {Step} step */
const progressOf = ({ task, done, total }) => [
  // A screen reader would read each count aloud.
  h("p.muted", { "aria-hidden": "true" }, task, total > 1 && `: ${figure(done)} of ${figure(total)}`),
  h("progress", { "aria-label": task, max: total > 1 ? total : null, value: total > 1 ? done : null }),
];

/**
 * Gives the report, or nothing if the user thinks better of it.
 * @param {File} file @param {string} into @param {Options} options
 * @param {AbortSignal} signal @param {(step: Step) => void} show
 */
async function send(file, into, { book, dry_run, story }, signal, show) {
  const route = `/api/campaigns/${encodeURIComponent(into)}/import`;
  // A file that is no wiki has none, and the import itself says what it is.
  const offered = MAY_BE_A_WIKI.test(file.name)
    ? await request("POST", withQuery(`${route}/categories`, { name: file.name }), file, signal).then(
        (response) => response.json(),
        () => [],
      )
    : [];
  const category = offered.length > 1 ? await chooseCategories(file.name, offered) : [];
  if (!category) return;
  /** @param {boolean} merge */
  const upload = (merge) =>
    follow(withQuery(`${route}/events`, { name: file.name, book, dry_run, merge, story, category }), file, signal, show);
  try {
    return await upload(false);
  } catch (error) {
    if (
      isConflict(error) &&
      (await confirmed(`Merge it into ${into}?`, `${file.name} was exported from another campaign.`, "Merge"))
    )
      return upload(true);
    throw error;
  }
}

/** @param {any} report */
function reportOf(report) {
  const tallies = ["added", "updated", "unchanged", "removed"]
    .filter((name) => report[name])
    .map((name) => `${report[name]} ${name}`);
  if (report.messages) tallies.push(count(report.messages, "message"));
  if (report.character) tallies.push(`the character ${report.character}`);
  const undo = async () => {
    const done = await undoImport(report.campaign, report.id);
    if (done) fill(undoing, h("p", done));
    announce("imported");
  };
  const undoing = h("div", report.id && button("Undo", undo, { class: "small" }));
  return [
    h(
      "p",
      h("strong", tallies.join(", ") || "Nothing new"),
      ` · read as ${report.format}`,
      report.book && `, into the book ${report.book}`,
    ),
    report.chapters > 0 &&
      h("p", `It is a story in ${count(report.chapters, "chapter")}. “As of” shows the world at any of them.`),
    report.constant_tokens > 0 && h("p", `Its constants add about ${count(report.constant_tokens, "token")} to every prompt.`),
    report.new_book_id &&
      !report.chapters &&
      h(
        "label.inline",
        toggle("only_when_named", false, (only_when_named) => patch(`/api/books/${report.new_book_id}`, { only_when_named })),
        "It holds spoilers: send its entries only when named",
      ),
    report.warnings.length &&
      h(
        "ul.warnings",
        report.warnings.map((/** @type {string} */ warning) => h("li", worded(warning))),
      ),
    undoing,
  ];
}
