// Every setting, drawn from its definition, with where its value comes from.

import { get, patch } from "../core/api.js";
import { fill, fillKeyed, h, release } from "../core/dom.js";
import { go } from "../core/router.js";
import { addressOf, APP, campaign, REST } from "../core/start.js";
import { shortened, spelt, spoken } from "../core/words.js";
import { badge, button, checkbox, chips, empty, field, form, guarded, input, submit } from "../parts/controls.js";
import { sendBasedOn } from "../parts/dialogs.js";
import { icon } from "../parts/icons.js";
import { MAIN_SETTINGS, settingName } from "../parts/messages.js";
import { controlFor } from "../parts/schema-controls.js";
import { tell } from "../shell/notices.js";

/** @typedef {{key: string, help: string, schema: any, codex_only: boolean, default: any, codex: any, campaign: any}} Setting */
/** @typedef {"campaign" | "codex"} Layer */

const MAIN = "main";
const LONG = /prompt$|template$|background$/;

/** @param {import("../core/router.js").Page} page */
export default async function settings(page) {
  /** @type {Layer} */
  const layer = page.query.get("for") === "codex" ? "codex" : "campaign";
  /** @type {Setting[]} */
  let every = [];
  let group = page.query.get("group") ?? MAIN;
  const search = input("query", {
    type: "search",
    value: page.query.get("query") ?? "",
    placeholder: "Search the settings",
    "aria-label": "Search the settings",
    oninput: () => draw(),
  });
  const onlyChanged = checkbox("changed", false, { onchange: () => draw() });
  const [groups, title, list, after] = [h("ul.choices"), h("h2"), h("div.settings"), h("div")];
  const groupOf = (/** @type {Setting} */ setting) => setting.key.split(".")[0];

  const draw = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const searching = words.length > 0 || onlyChanged.checked;
    const fits = (/** @type {Setting} */ each) =>
      words.every((/** @type {string} */ word) => `${each.key} ${settingName(each.key)} ${each.help} ${MAIN_SETTINGS[each.key] ?? ""}`.toLowerCase().includes(word)) &&
      (!onlyChanged.checked || (each[layer] ?? each.codex) !== null);
    const main = Object.keys(MAIN_SETTINGS).flatMap((key) => every.filter((each) => each.key === key));
    const shown = searching ? every.filter(fits) : group === MAIN ? main : every.filter((each) => groupOf(each) === group);
    const open = (/** @type {string} */ name) => {
      [group, search.value, onlyChanged.checked] = [name, "", false];
      draw();
    };
    page.remember({ for: layer, group, query: search.value });
    fill(
      groups,
      [MAIN, ...new Set(every.map(groupOf))].map((name) =>
        h(
          "li",
          h(
            "button",
            { type: "button", "aria-current": !searching && name === group, onclick: () => open(name) },
            spoken(name),
          ),
        ),
      ),
    );
    fill(title, searching ? "Found" : spoken(group));
    fillKeyed(
      list,
      shown.map((each) => ({ ...each, searching })),
      (each) => each.key,
      (each) => h("div", drawSetting(each, each.codex_only ? "codex" : layer, layer, searching)),
    );
    fill(after, !shown.length && empty("search", "No such setting", "Try another word."));
  };

  page.head(
    "Settings",
    "The defaults suit most stories. A campaign's own settings win over those for every campaign.",
    chips(
      "Whose settings",
      [
        ["campaign", campaign.name],
        ["codex", "Every campaign"],
      ],
      layer,
      (chosen) => go(addressOf("settings", { for: chosen, group, query: search.value })),
    ),
  );
  page.add(
    h("div.row", h("div.search.grows", icon("search"), search), h("label.inline", onlyChanged, "Only those changed")),
    h("div.grouped", h("nav", { "aria-label": "Groups" }, groups), h("section.panel", title, list, after)),
  );
  await page.watch(
    // A token that is limited to its campaigns can't list the connections.
    () => Promise.all([get(`${APP}/settings`), get("/api/connections").catch(() => null)]),
    ([loaded, connections]) => {
      every = loaded.map((/** @type {Setting} */ each) => (connections ? withChoices(each, connections) : each));
      draw();
    },
  );
}

/** @param {Setting} setting @param {Layer} layer Where it is written. @param {Layer} shown @param {boolean} found Among those of other groups. */
function drawSetting(setting, layer, shown, found) {
  const { key } = setting;
  const fromCodex = layer === "campaign" && setting.codex !== null;
  const inherited = fromCodex ? setting.codex : setting.default;
  const own = setting[layer] !== null;
  const [label, help] = MAIN_SETTINGS[key] ?? [found ? settingName(key) : spoken(key.split(".")[1]), setting.help];
  const { element, read } = controlFor(setting.schema, setting[layer] ?? inherited, {
    name: key,
    long: LONG.test(key),
    unset: "unset",
  });
  const write = async (/** @type {unknown} */ value) => {
    const route = layer === "codex" ? "/api/settings" : `${REST}/settings`;
    const saved = await sendBasedOn({ [key]: setting[layer] }, (based) => patch(route, { [key]: value, ...based }));
    release(row);
    const undo = () => patch(route, { [key]: setting[layer], base: { [key]: value === null ? null : saved[key] } });
    tell(`“${settingName(key)}” is ${value === null ? "inherited again" : "saved"}.`, { label: "Undo", work: undo });
  };
  const row = guarded(
    form(
      () => write(read()),
      h("div.setting", { title: key }, field(label, element, help)),
      h(
        "div.row.tight",
        badge(own ? "set here" : fromCodex ? "from the codex" : "default", own ? "warn" : ""),
        setting.codex_only && shown === "campaign" && badge("one for all campaigns"),
        shown === "codex" && setting.campaign !== null && badge(`${campaign.name} has its own`),
        own &&
          button(`Back to ${shortened(spelt(inherited), 24) || "unset"}`, () => write(null), {
            class: "small",
            icon: "undo",
          }),
        submit("Save", "primary small"),
      ),
    ),
  );
  if (element.matches("select, [type=checkbox]")) element.addEventListener("change", () => row.requestSubmit());
  return row;
}

/** A connection is picked, not typed. @param {Setting} setting @param {{name: string}[]} connections */
function withChoices(setting, connections) {
  if (!setting.key.endsWith(".connection")) return setting;
  const names = ["", ...connections.map((each) => each.name), setting.codex ?? "", setting.campaign ?? ""];
  return { ...setting, schema: { enum: [...new Set(names)] } };
}
