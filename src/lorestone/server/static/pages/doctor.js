// What is wrong, why, and a button where it can be mended.

import { post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { asOf, campaign, withQuery } from "../core/start.js";
import { count, spoken } from "../core/words.js";
import { attempt, badge, button, empty, entryLink, folded } from "../parts/controls.js";
import { worded } from "../parts/messages.js";
import { tell, warn } from "../shell/notices.js";

const TONES = /** @type {Record<string, "bad" | "warn" | "">} */ ({ error: "bad", warning: "warn", advice: "" });
const LISTED_AT_FIRST = 5;

/** @param {import("../core/router.js").Page} page */
export default async function doctor(page) {
  const results = h("div.stack", h("progress", { "aria-label": "Checking" }));
  // Calls to models cost money, so they wait to be asked for.
  let offline = true;
  const order = (/** @type {object} */ more = {}) => post("/api/doctor", { campaign: campaign.name, as_of: asOf(), offline, ...more });
  const check = async () => fill(results, draw(await order(), fix, undo));
  const fix = async (/** @type {string[]} */ only) => {
    const { symptoms } = await order({ fix: true, only });
    tell(`${count(symptoms.filter((/** @type {any} */ each) => each.fixed).length, "thing")} mended.`);
    await check();
  };
  const undo = async () => {
    const { undone, kept } = await post(withQuery("/api/doctor/undo", { campaign: campaign.name }));
    tell(`${count(undone.length, "fix", "fixes")} undone.`);
    if (kept.length) warn(`Changed again since, and left as they are: ${kept.join("; ")}.`);
    await check();
  };
  const again = button("Check again", () => ((offline = true), check()), { class: "primary" });
  page.head(
    "Doctor",
    "Finds what keeps lore from working, and mends what it safely can.",
    button("Check models and vaults too", () => ((offline = false), check())),
    again,
  );
  page.add(results);
  attempt(again, check, (message) => fill(results, h("p.problem", worded(message))));
}

/** @param {any} checkup @param {(checks: string[]) => unknown} fix @param {() => unknown} undo */
function draw({ symptoms, passed, skipped, undoable }, fix, undo) {
  const fixable = (/** @type {any[]} */ some) => some.filter((each) => each.fixable && !each.fixed).length;
  const line = (/** @type {any} */ each) =>
    h(
      "li",
      h("strong", each.entry_id ? entryLink(each.entry_id, each.subject) : worded(each.subject)),
      h("p", worded(each.cause)),
      h("p.muted", worded(each.cure)),
    );
  const name = (/** @type {string} */ check) => spoken(check.replaceAll("-", " "));
  return [
    h(
      "div.row.apart",
      h("p", { role: "status" }, `${count(symptoms.length, "finding")}. ${count(passed.length, "check")} passed.`),
      h(
        "div.row",
        undoable && button("Undo the last fixes", undo, { icon: "undo" }),
        fixable(symptoms) > 1 && button(`Fix all ${fixable(symptoms)}`, () => fix([])),
      ),
    ),
    !symptoms.length && empty("check", "In good health", "Nothing needs mending."),
    [...Map.groupBy(symptoms, (/** @type {any} */ each) => each.check)].map(([check, found]) =>
      h(
        "section.panel",
        { "aria-label": name(check) },
        h(
          "div.row.apart",
          h("div.row", h("h2", name(check)), badge(found[0].severity, TONES[found[0].severity])),
          fixable(found) > 0 && button("Fix", () => fix([check]), { class: "primary" }),
        ),
        h("ol.thread", found.slice(0, LISTED_AT_FIRST).map(line)),
        found.length > LISTED_AT_FIRST &&
          folded(`${found.length - LISTED_AT_FIRST} more`, () =>
            h("ol.thread", found.slice(LISTED_AT_FIRST).map(line)),
          ),
      ),
    ),
    h(
      "div.folds",
      folded(`Passed: ${passed.length}`, () =>
        h(
          "div.row.tight",
          passed.map((/** @type {string} */ check) => badge(name(check), "good")),
        ),
      ),
      Object.keys(skipped).length > 0 &&
        folded(`Not checked: ${Object.keys(skipped).length}`, () =>
          h(
            "dl.facts",
            Object.entries(skipped).map(([check, why]) => h("div", h("dt", name(check)), h("dd", worded(why)))),
          ),
        ),
    ),
  ];
}
