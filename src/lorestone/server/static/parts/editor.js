// Writing an entry, and what happens when someone else saved it first.

import { get, isConflict, patch, post } from "../core/api.js";
import { fill, h, release } from "../core/dom.js";
import { mayDiscard } from "../core/router.js";
import { campaign, REST } from "../core/start.js";
import { spelt } from "../core/words.js";
import { button, field, form, guarded, select, submit } from "./controls.js";
import { differences } from "./difference.js";
import { blankEntry, entryFields, flattened, labelOf, nested, same } from "./entry-fields.js";
import { tellSaved } from "./vaults.js";

/** @typedef {Record<string, any>} Entry */

/**
 * A form over an entry's fields. It calls `done` after a save, and after Cancel with nothing.
 * @param {Entry} lore @param {string} verb
 * @param {(changes: Entry, values: Entry, finish: (result?: any) => void) => Promise<unknown>} save
 * @param {(result?: any) => void} done @param {import("../core/dom.js").Child} [more]
 */
export async function entryForm(lore, verb, save, done, more) {
  const fields = await entryFields(lore);
  const finish = (/** @type {any} */ result = undefined) => {
    release(element);
    done(result);
  };
  const cancel = async () => (await mayDiscard(holder)) && finish();
  const element = guarded(
    form(
      (values) => save(fields.changes(), values, finish),
      fields.element,
      more,
      h("div.row.saving", submit(verb), button("Cancel", cancel)),
    ),
  );
  element.toggleAttribute("data-held");
  const holder = h("div.editor", element);
  return Object.assign(holder, { changes: fields.changes, base: fields.base });
}

/** @param {any[]} books @param {(entry?: Entry) => void} done @param {Entry} [preset] */
export function composer(books, done, preset = {}) {
  const writable = books.filter((book) => book.permission !== "read-only");
  const value = writable.some((book) => book.id === campaign.own_book_id) ? campaign.own_book_id : writable[0]?.id;
  const choice =
    writable.length > 1 &&
    field(
      "Book",
      select(
        "book",
        writable.map((book) => [book.id, book.name]),
        { value },
      ),
    );
  return entryForm(
    preset,
    "Add to the codex",
    async (changes, { book = value }, finish) => {
      finish(await post(`${REST}/entries`, { ...preset, ...nested(changes), book }));
    },
    done,
    choice,
  );
}

/** @param {string} id @param {(entry?: Entry) => void} done */
export async function editor(id, done) {
  const route = `${REST}/entries/${id}`;
  const base = await get(route);
  const clash = h("div");
  /** @type {Conflict | undefined} */
  let conflict;
  const holder = await entryForm(
    base,
    "Save",
    async (typed, _values, finish) => {
      const theirs = conflict?.theirs ?? base;
      const showConflict = async (/** @type {Entry} */ newest) => {
        conflict = await conflictView(base, newest, typed);
        fill(clash, conflict.element);
        conflict.element.focus();
      };
      // A field typed in since the view opened may clash too.
      if (clashes(base, theirs, typed).some((name) => !conflict?.offers(name))) return showConflict(theirs);
      const kept = Object.entries(withTheirItems(base, theirs, typed)).filter(([name]) => !conflict?.yields(name));
      if (!kept.length) return finish();
      try {
        const entry = await patch(route, { ...nested(Object.fromEntries(kept)), version: theirs.version });
        finish(theirs.deleted ? await post(`${route}/restore`) : entry);
        await tellSaved(entry);
      } catch (error) {
        if (!isConflict(error)) throw error;
        await showConflict(await get(route));
      }
    },
    done,
    clash,
  );
  holder.addEventListener("input", () => conflict?.follow(holder.changes()));
  return holder;
}

/** @param {unknown} value @returns {value is string[]} */
const isWords = (value) => Array.isArray(value) && value.every((each) => typeof each === "string");

/** What was typed, where each list has gained and lost what theirs has. @param {Entry} base @param {Entry} theirs @param {Entry} mine */
function withTheirItems(base, theirs, mine) {
  const [before, after] = [flattened(base), flattened(theirs)];
  const both = (/** @type {string[]} */ old, /** @type {string[]} */ ours, /** @type {string[]} */ now) => [
    ...ours.filter((item) => now.includes(item) || !old.includes(item)),
    ...now.filter((item) => !old.includes(item) && !ours.includes(item)),
  ];
  return Object.fromEntries(
    Object.entries(mine).map(([name, value]) => [
      name,
      [before[name], value, after[name]].every(isWords) ? both(before[name], value, after[name]) : value,
    ]),
  );
}

/** The fields that both changed, and that can't hold both changes. @param {Entry} base @param {Entry} theirs @param {Entry} mine */
function clashes(base, theirs, mine) {
  const [before, after] = [flattened(base), flattened(theirs)];
  return Object.keys(mine).filter(
    (name) =>
      !same(before[name], after[name]) &&
      !same(mine[name], after[name]) &&
      ![before[name], mine[name], after[name]].every(isWords),
  );
}

/**
 * @typedef {object} Conflict
 * @property {HTMLElement} element
 * @property {Entry} theirs
 * @property {(name: string) => boolean} offers Whether it has a choice of sides for a field.
 * @property {(name: string) => boolean} yields Whether theirs is chosen.
 * @property {(typed: Entry) => void} follow Typing in a field chooses what is typed.
 */

/** @param {Entry} base @param {Entry} theirs @param {Entry} mine @returns {Promise<Conflict>} */
async function conflictView(base, theirs, mine) {
  const [before, after] = [flattened(base), flattened(theirs)];
  const changed = Object.keys(await blankEntry()).filter((name) => !same(before[name], after[name]));
  const clashing = clashes(base, theirs, mine);
  const side = (/** @type {string} */ name, /** @type {string} */ value, /** @type {unknown} */ text) =>
    h(
      "label.option",
      h("input", { type: "radio", name: `keep:${name}`, value, checked: value === "Yours" }),
      h("strong", value),
      h("span.text", { dir: "auto" }, spelt(text)),
    );
  const element = h(
    "section.conflict.stack",
    { tabindex: -1, "aria-label": "Conflict" },
    h("h3", "Someone else saved this entry first"),
    h(
      "p",
      "Nothing that you typed is lost. ",
      clashing.length
        ? "Choose a side, or work their words into yours above, and save again."
        : "Your changes don't clash, so saving again keeps both.",
      theirs.deleted && " They put it in the bin, and saving takes it out.",
    ),
    clashing.map((name) =>
      h(
        "fieldset",
        h("legend", labelOf(name)),
        h("div.pair", side(name, "Yours", mine[name]), side(name, "Theirs", after[name])),
      ),
    ),
    changed.length && [
      h("h4", "What they changed"),
      await differences(changed.map((name) => ({ name, before: before[name], after: after[name] }))),
    ],
  );
  const choice = (/** @type {string} */ name, /** @type {string} */ value) =>
    element.querySelector(`[name="keep:${name}"][value=${value}]`);
  const follow = (/** @type {Entry} */ typed) => {
    for (const name of clashing.filter((each) => !same(typed[each], mine[each]))) {
      choice(name, "Yours").checked = true;
      fill(choice(name, "Yours").parentElement.querySelector(".text"), spelt(typed[name] ?? before[name]));
    }
    mine = typed;
  };
  return {
    element,
    theirs,
    follow,
    offers: (name) => clashing.includes(name),
    yields: (name) => Boolean(choice(name, "Theirs")?.checked),
  };
}
