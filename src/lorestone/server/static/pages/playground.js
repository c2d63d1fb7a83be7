// One scene through two modes or settings, side by side. Nothing is stored.

import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { APP, REST } from "../core/start.js";
import { count, duration, entries, shortened } from "../core/words.js";
import {
  badge,
  copyable,
  empty,
  field,
  folded,
  form,
  iconButton,
  input,
  select,
  submit,
  textarea,
} from "../parts/controls.js";
import { settingName, worded } from "../parts/messages.js";
import { MODES, needsModel } from "../parts/modes.js";
import { controlFor } from "../parts/schema-controls.js";
import { millisecondsOf, recalledPast, tokenBar, verdictLines, verdictsOf } from "../parts/trace.js";

const OF_RECALL = /^(recall|keywords|scene|gating|placement|controller)\./;

/** @param {import("../core/router.js").Page} page */
export default async function playground(page) {
  const [settings, accounts] = await Promise.all([get(`${APP}/settings`), get(`${APP}/feed`, { limit: 30 })]);
  const asked = page.query.get("trace") ?? "";
  const turns = accounts
    .filter((/** @type {any} */ each) => each.asked)
    .map((/** @type {any} */ each) => [
      each.record.id,
      `Turn ${each.reply.position}: ${shortened(each.asked.content, 60)}`,
    ]);
  if (asked && !turns.some((/** @type {string[]} */ [id]) => id === asked))
    turns.push([asked, "The turn from the feed"]);
  const source = select("trace_id", [["", "A scene that I type"], ...turns], {
    value: asked,
    onchange: () => showSource(),
  });
  const scene = textarea("scene", { placeholder: "We need a bed for the night, and someone who knows the gorge." });
  const typing = h(
    "div.stack",
    field("Scene", scene, "An empty line starts another message. The last is yours."),
    field("Character", input("character"), "Who replies, for secrets and filters. It may be empty."),
  );
  const showSource = () => (scene.required = !(typing.hidden = Boolean(source.value)));
  const mode = valueOf(settings.find((/** @type {any} */ each) => each.key === "recall.mode"));
  const sides = [sideOf("Left", settings, mode), sideOf("Right", settings, mode === "keywords" ? "auto" : "keywords")];
  const results = h(
    "div",
    empty(
      "playground",
      "Nothing tried yet",
      "Run a scene to see which entries each side would send. Your story and your settings stay as they are.",
    ),
  );

  const run = async (/** @type {Record<string, string>} */ { trace_id, character }) => {
    const texts = scene.value.split(/\n\s*\n/).filter((/** @type {string} */ text) => text.trim());
    const messages = texts.map((/** @type {string} */ content, /** @type {number} */ place) => ({
      role: (texts.length - place) % 2 ? "user" : "assistant",
      content,
    }));
    const both = await post(`${APP}/playground`, {
      trace_id: trace_id || null,
      messages,
      character,
      sides: sides.map((side) => side.read()),
    });
    fill(
      results,
      h(
        "div.pair",
        both.map((/** @type {any} */ result, /** @type {number} */ place) =>
          resultOf(result, both[1 - place], trace_id ? null : { messages, character }),
        ),
      ),
    );
  };
  page.head("Playground", "Try a scene two ways before you trust either.");
  page.add(
    h(
      "div.panel",
      form(
        run,
        turns.length > 0 && field("Run", source),
        typing,
        h(
          "div.pair",
          sides.map((side) => side.element),
        ),
        h("div", submit("Compare")),
      ),
    ),
    results,
  );
  showSource();
}

/** @param {any} setting */
const valueOf = (setting) => setting.campaign ?? setting.codex ?? setting.default;

/** @param {string} name @param {any[]} settings @param {string} value Its mode. */
function sideOf(name, settings, value) {
  /** @type {Map<string, () => unknown>} */
  const overlay = new Map();
  const rows = h("div.stack.tight");
  const mode = select(
    name,
    MODES.map((each) => [each.mode, `${each.name} (${each.mode})`]),
    { value },
  );
  const offered = settings.filter(({ key, codex_only }) => OF_RECALL.test(key) && key !== "recall.mode" && !codex_only);
  const add = () => {
    const setting = offered.find(({ key }) => key === more.value);
    more.value = "";
    if (!setting || overlay.has(setting.key)) return;
    const { element, read } = controlFor(setting.schema, valueOf(setting), { name: `${name}.${setting.key}` });
    const row = h(
      "div.repeated",
      field(settingName(setting.key), element, setting.help),
      iconButton("close", `Remove ${settingName(setting.key)}`, () => (overlay.delete(setting.key), row.remove(), more.focus())),
    );
    overlay.set(setting.key, read);
    rows.append(row);
  };
  const more = select("", [["", "Change a setting…"], ...offered.map(({ key }) => [key, settingName(key) ?? key])], {
    "aria-label": "Change a setting",
    onchange: add,
  });
  return {
    element: h("fieldset.stack.tight", h("legend", name), Object.assign(mode, { ariaLabel: "Mode" }), rows, more),
    read: () => ({
      "recall.mode": mode.value,
      ...Object.fromEntries([...overlay].map(([key, read]) => [key, read()])),
    }),
  };
}

/** @param {any} result @param {any} other @param {object | null} scene If it was typed. */
function resultOf({ trace, text, tokens }, other, scene) {
  const [sent, left] = [verdictsOf(trace, true), verdictsOf(trace, false)];
  const preview = async () =>
    copyable(
      Object.values(await post(`${REST}/controller/preview`, { ...scene, mode: trace.mode })).join("\n\n"),
      "the controller's prompt",
    );
  return h(
    "section.panel.result",
    h(
      "div.row.apart",
      h("h2", MODES.find((each) => each.mode === trace.mode)?.name ?? trace.mode),
      h("span.muted", `${entries(sent.length)} · ${count(tokens, "token")} · ${duration(millisecondsOf(trace))}`),
    ),
    trace.warnings.map((/** @type {string} */ warning) => h("p.notice.warn", worded(warning))),
    tokenBar(sent),
    h(
      "ol.thread",
      sent.map((each) =>
        h("li", verdictLines(each, !other.trace.verdicts[each.entry_id]?.chosen && badge("only here", "warn"))),
      ),
    ),
    recalledPast(trace.past),
    h(
      "div",
      left.length > 0 &&
        folded(`Left out: ${left.length}`, () =>
          h(
            "ol.thread",
            left.map((each) => h("li", verdictLines(each))),
          ),
        ),
      text && folded("The text that would be sent", () => copyable(text, "the lore")),
      scene && needsModel(trace.mode) && folded("The controller's first prompt, with the campaign's settings", preview),
    ),
  );
}
