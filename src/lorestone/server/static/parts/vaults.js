// A book that follows an Obsidian vault: adding one, keeping it in step, and settling its conflicts.

import { get, post, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { REST } from "../core/start.js";
import { count } from "../core/words.js";
import { tell, warn } from "../shell/notices.js";
import { button, checkbox, field, input, select, verbatim, when } from "./controls.js";
import { ask, confirmed, openDialog } from "./dialogs.js";
import { worded } from "./messages.js";

/** @param {string} [value] */
const whereFields = (value = "") => [
  field(
    "Folder or address",
    input("location", { required: true, value }),
    "A folder on the machine that runs Lorestone, or the address of Obsidian's Local REST API plugin.",
  ),
  field("The plugin's key", input("key", { type: "password" }), "A folder needs none."),
];

/** @param {any} report */
function tellSync(report) {
  const tallies = ["added", "updated", "removed", "written"]
    .filter((name) => report[name].length)
    .map((name) => `${report[name].length} ${name}`);
  tell(`${report.vault}: ${tallies.join(", ") || "nothing has changed"}.`);
  if (report.warnings.length) warn(report.warnings.join(" "));
}

/** An edit is only saved for good once its vault, if it has one, has taken it. @param {any} entry */
export async function tellSaved(entry, saved = "Saved.") {
  const { problem } = await post(`${REST}/entries/${entry.id}/write-note`);
  if (problem) warn(`Not in the vault yet. ${problem}`);
  else tell(saved);
}

export const addVault = () =>
  ask(
    "Follow a vault",
    [
      whereFields(),
      h(
        "div.fields",
        field("Name", input("name"), "Empty takes the vault's."),
        field(
          "Which notes",
          select("whole", [
            ["", "Tagged ones, or all if none is"],
            ["true", "Every note"],
            ["false", "Only tagged ones"],
          ]),
        ),
      ),
      field("Write changes back to the notes", checkbox("writable"), "Off, Lorestone never touches your notes."),
    ],
    "Follow",
    async ({ location, key, name, whole, writable }) =>
      tellSync(
        await post(`${REST}/vaults`, {
          location,
          key: key || null,
          name: name || null,
          whole: whole ? whole === "true" : null,
          writable: Boolean(writable),
        }),
      ),
  );

/** @param {any} vault */
export function vaultPart(vault) {
  const route = `/api/vaults/${vault.book_id}`;
  const reconnect = () =>
    ask(`Reconnect ${vault.name}`, whereFields(vault.location), "Reconnect", async ({ location, key }) => {
      const place = { location, key: key || null };
      const { removed } = await post(`${route}/reconnect?dry_run=true`, place);
      const consequence = `These go to the bin until their notes are back: ${removed.slice(0, 10).join(", ")}${removed.length > 10 ? ", …" : "."}`;
      if (
        !removed.length ||
        (await confirmed(`${count(removed.length, "note")} not found there`, consequence, "Go on"))
      )
        tellSync(await post(`${route}/reconnect`, place));
    });
  const stop = async () =>
    (await confirmed(
      `Stop following ${vault.name}?`,
      "Its book leaves every campaign, and can be attached again as it is now. The notes are untouched.",
      "Stop following",
    )) && remove(route);
  const small = { class: "small" };
  return h(
    "div.stack.tight.vault",
    h("p.light", { class: vault.error ? "off" : "on" }, h("code", vault.location)),
    vault.error && h("p.problem", worded(vault.error)),
    vault.notice && h("small", vault.notice, " · ", when(vault.changed_at)),
    h(
      "ul.warnings",
      vault.problems.map((/** @type {string} */ problem) => h("li", worded(problem))),
    ),
    h(
      "div.row.tight",
      vault.conflicts.length > 0 &&
        button(`Settle ${count(vault.conflicts.length, "conflict")}`, () => settle(route), { class: "small primary" }),
      button("Sync now", async () => tellSync(await post(`${route}/sync`)), small),
      button(
        "Test",
        async () => tell(`${vault.name} answers, with ${count((await post(`${route}/test`)).notes, "note")}.`),
        small,
      ),
      button("Reconnect", reconnect, small),
      button("Stop following", stop, { class: "small danger" }),
    ),
  );
}

/** @param {string} route */
async function settle(route) {
  const sections = (await get(`${route}/conflicts`)).map((/** @type {any} */ conflict) => {
    const side = (/** @type {string} */ keep, /** @type {string} */ whose) =>
      h(
        "div.stack.tight",
        verbatim(conflict[keep] ?? "(deleted)", whose),
        button(`Keep ${whose}`, async () => {
          tellSync(await post(`${route}/conflicts/${conflict.entry_id}`, { keep, version: conflict.version }));
          section.remove();
          if (!dialog.querySelector("section")) dialog.close();
        }),
      );
    const section = h(
      "section.stack.tight",
      h("h3", conflict.title),
      h("small", conflict.path),
      h("div.pair", side("entry", "Lorestone's"), side("note", "Obsidian's")),
    );
    return section;
  });
  const dialog = openDialog(
    "Changed in both places",
    h("p.muted", "The side that you don't keep stays in the entry's history."),
    sections,
  );
}
