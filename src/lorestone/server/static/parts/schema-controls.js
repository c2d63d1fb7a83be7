// A control for any value that a JSON schema describes. Entries and settings both use them.

import { fill, h } from "../core/dom.js";
import { spelt, spoken } from "../core/words.js";
import { button, checkbox, field, iconButton, input, Refusal, select, textarea } from "./controls.js";
import { icon } from "./icons.js";

/** @typedef {Record<string, any>} Schema */
/** @typedef {{element: HTMLElement, read: () => any}} Control */
/** @typedef {{name: string, long?: boolean, unset?: string, definitions?: Record<string, Schema>}} Options */

/** @param {Schema} schema @param {any} value @param {Options} options @returns {Control} */
export function controlFor(schema, value, options) {
  const kinds = (schema.anyOf ?? [schema]).filter((/** @type {Schema} */ each) => each.type !== "null");
  const optional = schema.anyOf?.length > kinds.length;
  if (kinds.length > 1) return asJson(value, options);
  const plain = kinds[0].$ref ? (options.definitions ?? {})[kinds[0].$ref.split("/").pop()] : kinds[0];
  if (plain.enum || (plain.type === "boolean" && optional))
    return oneOf(plain.enum ?? [true, false], optional, value, options);
  if (plain.properties) return optional ? perhaps(plain, value, options) : record(plain, value ?? {}, options);
  return (BY_TYPE[plain.type] ?? (() => asJson(value, options)))(plain, value, options, optional);
}

/** @type {Record<string, (schema: Schema, value: any, options: Options, optional: boolean) => Control>} */
const BY_TYPE = {
  boolean(_schema, value, { name }) {
    const element = checkbox(name, value, { role: "switch" });
    return { element, read: () => element.checked };
  },
  string(_schema, value, { name, long, unset }, optional) {
    const make = long || value?.includes("\n") ? textarea : input;
    const element = make(name, { value: value ?? "", placeholder: optional ? unset : null });
    return { element, read: () => element.value || (optional ? null : "") };
  },
  number: numeric,
  integer: numeric,
  array(schema, value, options) {
    if (schema.items?.enum) return someOf(schema.items.enum, value ?? []);
    if (schema.items?.type === "string") return words(value ?? [], options);
    return rows(value ?? [], (item) => controlFor(schema.items, item, options), options);
  },
  object(schema, value, options) {
    const inner = schema.additionalProperties;
    if (!inner?.type && !inner?.$ref) return asJson(value, options);
    const pair = { properties: { name: { type: "string" }, value: inner } };
    const pairs = Object.entries(value ?? {}).map(([name, value]) => ({ name, value }));
    const list = rows(pairs, (item) => record(pair, item ?? {}, options), options);
    const named = () => list.read().filter((/** @type {any} */ each) => each.name.trim());
    return {
      element: list.element,
      read: () => Object.fromEntries(named().map((/** @type {any} */ each) => [each.name.trim(), each.value])),
    };
  },
};

/** @param {Schema} schema @param {any} value @param {Options} options @param {boolean} optional @returns {Control} */
function numeric(schema, value, { name, unset }, optional) {
  const limits = { min: schema.minimum, max: schema.maximum, step: schema.type === "integer" ? 1 : "any" };
  const element = input(name, {
    type: "number",
    value: value ?? "",
    required: !optional,
    placeholder: optional ? unset : null,
    ...limits,
  });
  return { element, read: () => (element.value === "" ? null : Number(element.value)) };
}

/** @param {any[]} values @param {boolean} optional @param {any} value @param {Options} options @returns {Control} */
function oneOf(values, optional, value, { name, unset = "" }) {
  const all = optional ? [null, ...values] : values;
  const element = select(
    name,
    all.map((each) => [String(each), each === null ? unset : spelt(each).replaceAll("_", " ") || "(empty)"]),
    { value: String(value ?? all[0]) },
  );
  return { element, read: () => all[element.selectedIndex] };
}

/** @param {string[]} values @param {string[]} chosen @returns {Control} */
function someOf(values, chosen) {
  const boxes = values.map((each) => checkbox(each, chosen.includes(each)));
  const element = h(
    "div.row",
    { role: "group" },
    boxes.map((box) => h("label.inline", box, box.name.replaceAll("_", " "))),
  );
  return { element, read: () => boxes.filter((box) => box.checked).map((box) => box.name) };
}

/** A list of short texts. Enter or a comma ends one, but a comma may be part of a /regular expression/. @param {string[]} value @param {Options} options @returns {Control} */
function words(value, { name }) {
  let kept = [...value];
  const [shown, typed] = [h("span.contents"), input(name)];
  const read = () => [
    ...kept,
    ...(typed.value.startsWith("/") ? [typed.value] : typed.value.split(","))
      .map((/** @type {string} */ each) => each.trim())
      .filter(Boolean),
  ];
  const draw = () =>
    fill(
      shown,
      kept.map((word, place) =>
        h(
          "span.word",
          { dir: "auto" },
          word,
          h(
            "button",
            { type: "button", "aria-label": `Remove ${word}`, onclick: () => keep(kept.toSpliced(place, 1)) },
            icon("close"),
          ),
        ),
      ),
    );
  const keep = (/** @type {string[]} */ list) => {
    kept = list;
    draw();
    typed.focus();
    changed(typed);
  };
  typed.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    const ends = event.key === "Enter" || (event.key === "," && !typed.value.startsWith("/"));
    if (!ends || !typed.value || event.isComposing) return;
    event.preventDefault();
    const list = read();
    typed.value = "";
    keep(list);
  });
  draw();
  return { element: h("div.words", shown, typed), read };
}

/** @param {Schema} schema @param {Record<string, any>} value @param {Options} options @returns {Control} */
function record(schema, value, options) {
  const parts = Object.entries(schema.properties).map(([name, inner]) => ({
    name,
    ...controlFor(inner, value[name] ?? inner.default, { ...options, name: `${options.name}.${name}` }),
  }));
  return {
    element: h(
      "div.fields",
      { role: "group" },
      parts.map(({ name, element }) => field(spoken(name), element)),
    ),
    read: () => Object.fromEntries(parts.map(({ name, read }) => [name, read()])),
  };
}

/** A record that may be absent. @param {Schema} schema @param {any} value @param {Options} options @returns {Control} */
function perhaps(schema, value, options) {
  const [inner, there] = [record(schema, value ?? {}, options), checkbox(options.name, Boolean(value))];
  const show = () => (inner.element.hidden = !there.checked);
  there.addEventListener("change", show);
  show();
  return {
    element: h("div.stack", { role: "group" }, h("label.inline", there, "Yes"), inner.element),
    read: () => (there.checked ? inner.read() : null),
  };
}

/** @param {any[]} items @param {(item: any) => Control} make @param {Options} options @returns {Control} */
function rows(items, make, { name }) {
  /** @type {Set<Control>} */
  const controls = new Set();
  const list = h("div.stack.tight");
  const add = (/** @type {any} */ item) => {
    const control = make(item);
    const drop = () => {
      controls.delete(control);
      row.remove();
      more.focus();
      changed(list);
    };
    const row = h("div.repeated", control.element, iconButton("close", "Remove this row", drop));
    controls.add(control);
    list.append(row);
    return row;
  };
  const more = button("Add a row", () => add(undefined).querySelector("input, select")?.focus(), { icon: "add", name });
  items.forEach(add);
  return {
    element: h("div.stack.tight", { role: "group" }, list, h("div", more)),
    read: () => [...controls].map((each) => each.read()),
  };
}

/** @param {any} value @param {Options} options @returns {Control} */
function asJson(value, { name }) {
  const element = textarea(name, { class: "code", spellcheck: "false", value: JSON.stringify(value ?? null, null, 2) });
  const read = () => {
    try {
      return JSON.parse(element.value);
    } catch {
      throw new Refusal(`${spoken(name)} must be JSON. Check its quotes and commas.`);
    }
  };
  return { element, read };
}

/** @param {Element} element */
const changed = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));
