// The models that Lorestone may ask by itself, and what asking them has cost.

import { get, post, put, remove } from "../core/api.js";
import { fill, fillKeyed, h } from "../core/dom.js";
import { addressOf } from "../core/start.js";
import { duration, figure, spoken } from "../core/words.js";
import { editConnection } from "../parts/connection-dialog.js";
import { badge, button, empty, panel, table } from "../parts/controls.js";
import { confirmed } from "../parts/dialogs.js";
import { worded } from "../parts/messages.js";
import { tell } from "../shell/notices.js";

const COUNTS = ["calls", "failures", "cache_hits", "input_tokens", "cached_tokens", "output_tokens"];

/** @param {import("../core/router.js").Page} page */
export default async function connections(page) {
  const [list, none, usage] = [h("div.pair"), h("div"), h("div.stack")];
  page.head(
    "Connections",
    [
      "Models for the controller, the keeper, the scribe and the librarian. ",
      h("a", { href: addressOf("settings", { query: "connection" }) }, "Choose which does what"),
    ],
    button("Add a connection", () => editConnection(), { icon: "add", class: "primary" }),
  );
  page.add(list, none, panel("Usage", usage));
  await page.watch(
    () => Promise.all([get("/api/connections"), get("/api/usage")]),
    ([every, used]) => {
      fillKeyed(list, every, (/** @type {any} */ each) => each.name, drawConnection);
      fill(
        none,
        !every.length &&
          empty(
            "connections",
            "No connection yet",
            "Recall by meaning needs none. Add one for memory, recaps, or a model that chooses the lore.",
          ),
      );
      const rows = Object.entries(used)
        .filter(([, counts]) => counts.calls || counts.cache_hits)
        .map(([feature, counts]) => [spoken(feature), ...COUNTS.map((name) => figure(counts[name]))]);
      const reset = async () =>
        (await confirmed(
          "Reset the counts?",
          "Every feature's calls and tokens start again from nothing. Only an earlier backup has the old counts.",
          "Reset",
        )) && remove("/api/usage");
      fill(
        usage,
        rows.length
          ? [
              table("Usage by feature", ["Feature", ...COUNTS.map(spoken)], rows),
              h("div", button("Reset the counts", reset)),
            ]
          : h("p.muted", "No model has been asked yet."),
      );
    },
  );
}

/** @param {any} connection */
function drawConnection(connection) {
  const { name, provider, url, model, borrow } = connection;
  const route = `/api/connections/${encodeURIComponent(name)}`;
  const verdict = h("div.row.tight", { role: "status" });
  const test = async () => {
    const { reachable, calls_tools, milliseconds, problem } = await post(`${route}/test`);
    fill(
      verdict,
      reachable && [
        badge(`answers in ${duration(milliseconds)}`, "good"),
        badge(calls_tools ? "calls tools" : "calls no tools", calls_tools ? "good" : "warn"),
      ],
      problem && h("p.problem", worded(problem)),
    );
  };
  const drop = async () => {
    if (!(await confirmed(`Remove ${name}?`, "Its key is forgotten for good: no backup holds a key.", "Remove")))
      return;
    await remove(route);
    const undo = () => put(route, { provider, url, model, borrow, new: true });
    tell(`${name} is removed.`, { label: "Bring it back, without its key", work: undo });
  };
  return h(
    "article.panel",
    { "aria-label": name },
    h("div.row", h("h2", name), badge(borrow ? "borrowed" : provider)),
    h(
      "p.muted",
      borrow ? "The provider and key of the chat that is passing through." : url,
      model && [h("br"), h("code", model)],
    ),
    verdict,
    h(
      "div.row",
      button("Test", test),
      // A new key changes nothing that is listed, and the old result says nothing of it.
      button("Edit", async () => (await editConnection(connection)) && fill(verdict)),
      button("Remove", drop, { class: "danger" }),
    ),
  );
}
