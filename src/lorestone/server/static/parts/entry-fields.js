// The fields of an entry as a form: what each is called, what it does, and where it stands.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { spoken } from "../core/words.js";
import { field } from "./controls.js";
import { controlFor } from "./schema-controls.js";

/** @type {Record<string, Record<string, string>>} Help by field, by section. The first section is always open. */
const SECTIONS = {
  "": {
    title: "",
    kind: "",
    thread: "",
    content: "Markdown. [[A title]] links to another entry.",
    keys: "Words that call it up. Enter ends each.",
    tags: "",
  },
  "Names and links": {
    summary: "One line, for a model that chooses among many entries.",
    aliases: "Other names for it.",
    links: "Titles of related entries.",
  },
  "Who may see it": {
    enabled: "Off, it never goes in.",
    locked: "No model may change it.",
    visibility: "Guides and drafts never reach the writer.",
    known_to: "The characters who know the secret.",
    revealed_by: "It is out once the story names one of these entries.",
    since: "The chapter that it holds from. For one section, end its heading with [from Chapter 7].",
    until: "The last chapter that it holds in.",
    gm_notes: "Yours alone, whoever sees the entry. A note's secret callouts are here.",
  },
  "When it goes in": {
    "rules.constant": "In every reply.",
    "rules.bootstrap": "While the chat is new.",
    "rules.seed": "Background for the controller in a new chat.",
    "rules.only_when_named": "Never for a likeness or a link, as for a spoiler.",
    "rules.always_whole": "Never in passages, however long it is.",
    "rules.ignore_budget": "Even when the budget is spent.",
    "rules.priority": "Higher survives a tight budget.",
    "rules.probability": "In percent.",
    "rules.sticky": "Messages that it stays for.",
    "rules.cooldown": "Messages that it then sits out.",
    "rules.delay": "Messages before it may first go in.",
    "rules.warmup": "How often its keys must occur.",
    "rules.requires": "Only along with these entries.",
    "rules.excludes": "Never along with these.",
    "rules.cascade": "Brings these with it.",
    "rules.characters": "Only for these characters.",
    "rules.exclude_characters": "For all but those, instead.",
    "rules.triggers": "Kinds of request, such as swipe. None is all.",
    "rules.gates": "A field of the scene, such as era or place, and the values that let it in.",
  },
  "Matching keys": {
    "rules.secondary_keys": "",
    "rules.selective": "Secondary keys count.",
    "rules.logic": "How they count.",
    "rules.scan_depth": "Messages to look through.",
    "rules.case_sensitive": "",
    "rules.whole_words": "",
    "rules.exclude_recursion": "Other entries can't call it up.",
    "rules.prevent_recursion": "It calls up no others.",
    "rules.recursion_level": "Only other entries can, from this level on.",
    "rules.groups": "One entry of a group goes in.",
    "rules.group_weight": "",
    "rules.group_override": "It wins its group.",
    "rules.group_scoring": "Most matching keys wins.",
    "rules.also_scan": "Texts of the character's card.",
  },
  "Where it goes": {
    "placement.position": "",
    "placement.depth": "Messages from the end.",
    "placement.role": "",
    "placement.outlet": "",
    "placement.order": "Higher is printed later.",
    "placement.template": "",
  },
  "Tracker and recap": {
    tracked: "Always before the writer.",
    fields: "A tracker's typed fields.",
    values: "By field. The Story page has a form for them.",
    recap: "Whether it tells a part of a chat.",
  },
  "From its file": {
    source_id: "The id that its file gave it.",
    extras: "What its file held besides. An export gives it back.",
  },
};
const WIDE = new Set([
  "content",
  "summary",
  "gm_notes",
  "rules.gates",
  "rules.also_scan",
  "placement.template",
  "fields",
  "values",
  "recap",
  "extras",
]);
const LONG = new Set(["content", "summary", "gm_notes", "placement.template"]);
const NESTED = ["rules", "placement"];

/** @type {{schema: any, blank: any} | undefined} */
let described;

/** @param {string} name */
export const labelOf = (name) => (name === "gm_notes" ? "GM notes" : spoken(name.split(".").pop() ?? name));

/** Spells nested fields as `rules.sticky`. @param {Record<string, any>} lore @returns {Record<string, any>} */
export const flattened = (lore) =>
  Object.fromEntries(
    Object.entries(lore).flatMap(([name, value]) =>
      NESTED.includes(name)
        ? Object.entries(value).map(([inner, each]) => [`${name}.${inner}`, each])
        : [[name, value]],
    ),
  );

/** @param {Record<string, any>} flat */
export function nested(flat) {
  /** @type {Record<string, any>} */
  const lore = {};
  for (const [name, value] of Object.entries(flat)) {
    const [outer, inner] = name.split(".");
    lore[outer] = inner ? { ...lore[outer], [inner]: value } : value;
  }
  return lore;
}

/** @param {unknown} one @param {unknown} other */
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** The flat fields of an entry that nothing has been written in. */
export async function blankEntry() {
  described ??= await get("/app/entry-schema");
  return flattened(described?.blank);
}

/** @param {Record<string, any>} lore @returns {Promise<{element: HTMLElement, changes: () => Record<string, any>, base: Record<string, any>}>} */
export async function entryFields(lore) {
  const values = { ...(await blankEntry()), ...flattened(lore) };
  const { properties, $defs: definitions } = described?.schema;
  /** @type {Map<string, {read: () => any, first: any}>} */
  const controls = new Map();
  const draw = (/** @type {[string, string]} */ [name, help]) => {
    const [outer, inner] = name.split(".");
    const schema = inner ? definitions[spoken(outer)].properties[inner] : properties[name];
    const { element, read } = controlFor(schema, values[name], {
      name,
      long: LONG.has(name),
      unset: inner ? "inherited" : "",
      definitions,
    });
    // Read back, since a control may respell what it was given, as it does line ends.
    controls.set(name, { read, first: read() });
    const made = field(labelOf(name), element, help);
    made.classList.toggle("wide", WIDE.has(name));
    return made;
  };
  const [main, ...sections] = Object.entries(SECTIONS).map(([title, helps]) => {
    const fields = h("div.fields", Object.entries(helps).map(draw));
    return title ? h("details", h("summary", title), fields) : fields;
  });
  const element = h("div.entry-fields", main, h("div.folds", sections));
  // A browser can't point at a bad value in a closed section.
  element.addEventListener(
    "invalid",
    (/** @type {any} */ event) => event.target.closest("details")?.toggleAttribute("open", true),
    true,
  );
  const changes = () =>
    Object.fromEntries(
      [...controls].filter(([, { read, first }]) => !same(read(), first)).map(([name, { read }]) => [name, read()]),
    );
  return { element, changes, base: values };
}
