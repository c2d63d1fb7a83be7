// Importing files, and saying what came of each.

import { isConflict, messageOf, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { addressOf, campaign, withQuery } from "../core/start.js";
import { count } from "../core/words.js";
import { button, field, input, linkButton } from "./controls.js";
import { ask, confirmed, openDialog } from "./dialogs.js";

/** @typedef {{into?: string, book?: string, dry_run?: boolean}} Options */

/** @param {File[]} files @param {Options} [options] */
export async function importFiles(files, options = {}) {
  const into = options.into || (campaign.sample ? await chooseCampaign(files[0]) : campaign.name);
  if (!into) return;
  const places = files.map((file) =>
    h("section.stack.tight", h("h3", file.name), h("progress", { "aria-label": `Importing ${file.name}` })),
  );
  const actions = h("div.row.end");
  const dialog = openDialog(
    options.dry_run ? "What an import would do" : "Import",
    h("div.stack", { role: "status" }, places),
    actions,
  );
  let landed = "";
  for (const [place, file] of files.entries()) {
    const told = await send(file, into, options).then(
      (report) => ((landed = report.campaign), reportOf(report)),
      (error) => h("p.problem", messageOf(error)),
    );
    fill(places[place], h("h3", file.name), told);
  }
  const elsewhere = landed && landed !== campaign.name && !options.dry_run;
  fill(
    actions,
    button("Done", () => dialog.close()),
    elsewhere && linkButton(`Open ${landed}`, addressOf("codex", {}, landed), "primary"),
  );
}

/** Someone's own lore seldom belongs in the sample. @param {File} file */
function chooseCampaign(file) {
  const value = file.name
    .replace(/\.[^.]*$/, "")
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "")
    .toLowerCase();
  const help = `A new name makes a new campaign. Type ${campaign.name} to add it to the sample.`;
  return ask(
    "Import into which campaign?",
    field("Campaign", input("name", { value, required: true }), help),
    "Import",
    ({ name }) => name.trim(),
  );
}

/** @param {File} file @param {string} into @param {Options} options */
async function send(file, into, { book, dry_run }) {
  /** @param {boolean} merge */
  const upload = (merge) =>
    post(
      withQuery(`/api/campaigns/${encodeURIComponent(into)}/import`, { name: file.name, book, dry_run, merge }),
      file,
    );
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
  return [
    h(
      "p",
      h("strong", tallies.join(", ") || "Nothing new"),
      ` · read as ${report.format}`,
      report.book && `, into the book ${report.book}`,
    ),
    report.warnings.length &&
      h(
        "ul.warnings",
        report.warnings.map((/** @type {string} */ warning) => h("li", warning)),
      ),
  ];
}
