// Trackers: their values to change, and each number's history as a line.

import { get, patch, post } from "../core/api.js";
import { fill, fillKeyed, h, release } from "../core/dom.js";
import { APP, REST } from "../core/start.js";
import { rounded, spelt } from "../core/words.js";
import {
  button,
  empty,
  entryLink,
  field,
  folded,
  form,
  guarded,
  input,
  submit,
  table,
  textarea,
  when,
} from "../parts/controls.js";
import { ask, sendBasedOn } from "../parts/dialogs.js";
import { same } from "../parts/entry-fields.js";
import { controlFor } from "../parts/schema-controls.js";

const [WIDTH, HEIGHT, MARGIN] = [360, 84, 9];
const READY_MADE = {
  inventory: "an inventory",
  relationships: "relationships",
  quests: "quests",
  "world-state": "the world state",
};

/** @param {import("../core/router.js").Page} page */
export async function trackers(page) {
  const [actions, list, after] = [h("div.row"), h("div.shelf.trackers"), h("div")];
  page.add(actions, list, after);
  const load = async () =>
    Promise.all(
      (await get(`${REST}/trackers`)).map(async (/** @type {any} */ entry) => ({
        entry,
        steps: await get(`${REST}/trackers/${entry.id}/history`),
      })),
    );
  await page.watch(load, (every) => {
    fill(
      actions,
      button("New tracker", () => create(), { icon: "add", class: "primary" }),
      button("Have a model design one", design),
      Object.entries(READY_MADE)
        .filter(([kind]) => !every.some(({ entry }) => entry.kind === kind))
        .map(([kind, name]) => button(`Add ${name}`, () => post(`${REST}/trackers/ready-made/${kind}`))),
    );
    fillKeyed(list, every, ({ entry }) => entry.id, drawTracker);
    fill(
      after,
      !every.length &&
        empty(
          "feed",
          "Nothing is tracked yet",
          "A tracker with anything in it is always before the writer: health, coin, trust, the time of day. With memory on, a model keeps it current.",
        ),
    );
  });
}

/** @param {any} [draft] */
async function create(draft) {
  const { schema } = await get("/app/entry-schema");
  const fields = controlFor(schema.properties.fields, draft?.fields ?? [{}], {
    name: "fields",
    definitions: schema.$defs,
  });
  await ask(
    "New tracker",
    h(
      "div.stack.editor",
      field("Title", input("title", { required: true, value: draft?.title ?? "" })),
      field(
        "Fields",
        fields.element,
        "Limits are for a number, and choices for a choice. With no field, it is free text.",
      ),
    ),
    "Create",
    ({ title }) =>
      post(`${REST}/trackers`, {
        title,
        fields: fields
          .read()
          .filter((/** @type {any} */ each) => each.name)
          .map((/** @type {any} */ each) => ({ ...each, value: draft?.values[each.name] })),
      }),
  );
}

async function design() {
  const wish = field(
    "What should it follow?",
    textarea("description", { required: true }),
    "One call to the keeper's model. You see its design before anything is saved.",
  );
  const draft = await ask("Design a tracker", wish, "Design", (values) => post(`${REST}/trackers/design`, values));
  if (draft) await create(draft);
}

/** @param {any} typed A tracker's field. */
function schemaOf({ type, minimum, maximum, choices }) {
  const schemas = /** @type {Record<string, object>} */ ({
    text: { type: "string" },
    number: { type: "number", minimum, maximum },
    choice: { enum: choices },
    list: { type: "array", items: { type: "string" } },
  });
  return { anyOf: [schemas[type], { type: "null" }] };
}

/** @param {{entry: any, steps: any[]}} tracker */
function drawTracker({ entry, steps }) {
  /** @type {any[]} */
  const controls = entry.fields.map((/** @type {any} */ typed) => {
    const control = controlFor(schemaOf(typed), rounded(entry.values[typed.name]), { name: typed.name });
    return { ...control, typed, first: control.read(), base: entry.values[typed.name] ?? null };
  });
  const save = async () => {
    for (const control of controls.filter(({ read, first }) => !same(read(), first))) {
      const change = { field: control.typed.name, value: control.read() };
      await sendBasedOn(control.base, (based) => patch(`${REST}/trackers/${entry.id}`, { ...change, ...based }));
      control.first = control.base = change.value;
    }
    release(values);
  };
  const values = guarded(
    form(
      save,
      controls.map(({ typed, element }) =>
        h("div.tracked", field(typed.name, element), typed.type === "number" && plot(typed, steps)),
      ),
      h("div", submit("Save")),
    ),
  );
  const rows = (/** @type {Record<string, string>} */ chats) =>
    steps
      .toReversed()
      .map((step) => [
        step.position === null ? when(step.created_at) : `Turn ${step.position} of ${chats[step.turn_id] ?? "a deleted chat"}`,
        step.author,
        step.changed.length
          ? step.changed
              .map((/** @type {string} */ name) => `${name}: ${spelt(step.values[name]) || "none"}`)
              .join("; ")
          : step.content,
      ]);
  return h(
    "article.panel",
    { "aria-label": entry.title },
    h("h2", entryLink(entry.id, entry.title || "A tracker")),
    entry.content && h("p.prose.text", { dir: "auto" }, entry.content),
    controls.length > 0 && values,
    folded("History", async () => {
      const chats = await post(`${APP}/chat-titles`, steps.map((step) => step.turn_id).filter(Boolean));
      return table(`History of ${entry.title}`, ["When", "By", "What"], rows(chats));
    }),
  );
}

/** @param {any} typed @param {any[]} steps */
function plot({ name, minimum, maximum }, steps) {
  const numbers = steps
    .filter((step) => step.changed.includes(name) && typeof step.values[name] === "number")
    .map((step) => step.values[name]);
  if (numbers.length < 2) return null;
  const [low, high] = [minimum ?? Math.min(...numbers), maximum ?? Math.max(...numbers)];
  const points = numbers.map((number, place) => [
    4 * MARGIN + (place / (numbers.length - 1)) * (WIDTH - 5 * MARGIN),
    HEIGHT - MARGIN - (high > low ? (number - low) / (high - low) : 0.5) * (HEIGHT - 2 * MARGIN),
  ]);
  const level = (/** @type {number} */ value, /** @type {number} */ y) => [
    h("line", { x1: 4 * MARGIN, x2: WIDTH - MARGIN, y1: y, y2: y }),
    h("text", { x: 3 * MARGIN, y: y + 4, "text-anchor": "end" }, value.toLocaleString("en", { notation: "compact" })),
  ];
  return h(
    "svg.plot",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `${name} over time: ${numbers.slice(-20).map(rounded).join(", ")}`,
    },
    level(high, MARGIN),
    level(low, HEIGHT - MARGIN),
    h("polyline", { points: points.join(" ") }),
    points.slice(-40).map(([cx, cy]) => h("circle", { cx, cy, r: 3 })),
  );
}
