// Pointing at a SillyTavern folder, and ticking what to bring from it.

import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { addressOf } from "../core/start.js";
import { count } from "../core/words.js";
import { badge, button, checkbox, field, form, input, linkButton, Refusal, submit } from "./controls.js";
import { worded } from "./messages.js";

/** @param {string} page The one that a new campaign is opened on. */
export function tavernFolder(page) {
  const [folder, found] = [input("folder", { required: true, placeholder: "C:\\Users\\you\\SillyTavern" }), h("div")];
  const look = async () => fill(found, ticking(folder.value, await get("/api/sillytavern", { folder: folder.value }), page));
  const help = "On the computer that runs Lorestone. Copy it from your file manager's address bar. Nothing in it is changed.";
  return h("div.stack", form(look, field("SillyTavern's folder", folder, help), h("div", submit("Look", ""))), found);
}

/** @param {string} folder @param {any[]} every @param {string} page */
function ticking(folder, every, page) {
  if (!every.length) return h("p.muted", "It has no characters or lorebooks.");
  const boxes = every.map(({ id }) => checkbox(id));
  const outcome = h("div.stack.tight", { role: "status" });
  const bring = async () => {
    const ids = boxes.filter((box) => box.checked).map((box) => box.name);
    if (!ids.length) throw new Refusal("Tick at least one.");
    fill(outcome, h("progress", { "aria-label": "Bringing them over" }));
    const brought = await post("/api/sillytavern", { folder, ids }).finally(() => fill(outcome));
    fill(outcome, brought.map((/** @type {any} */ each) => arrived(each, page)));
    outcome.scrollIntoView({ block: "nearest" });
  };
  return form(
    bring,
    h("div.ticks", every.map((each, place) => h("label.inline", boxes[place], h("span", { dir: "auto" }, each.name), about(each)))),
    h(
      "div.row.tight",
      submit("Bring them over"),
      button("Tick all", () => boxes.forEach((box) => (box.checked = true))),
    ),
    outcome,
  );
}

/** @param {any} found */
const about = ({ kind, books, chats }) => [
  kind !== "character" && badge(kind),
  kind !== "lorebook" && h("small", `${count(books.length, "lorebook")}, ${count(chats.length, "chat")}`),
];

/** @param {any} brought @param {string} page */
function arrived({ campaign, reports, problems }, page) {
  const total = (/** @type {string} */ name) => reports.reduce((/** @type {number} */ sum, /** @type {any} */ each) => sum + each[name], 0);
  return h(
    "div.notice.row.apart",
    h(
      "div.stack.tight",
      h("p", h("strong", campaign), `: ${count(total("added"), "new entry", "new entries")}, ${count(total("messages"), "message")}.`),
      problems.map((/** @type {string} */ problem) => h("p.problem", worded(problem))),
    ),
    linkButton(`Go on with ${campaign}`, addressOf(page, {}, campaign), "primary"),
  );
}
