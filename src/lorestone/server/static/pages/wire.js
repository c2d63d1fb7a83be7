// The latest requests to the provider and its answers, raw.

import { get } from "../core/api.js";
import { fill, fillKeyed, h } from "../core/dom.js";
import { addressOf, REST } from "../core/start.js";
import { count } from "../core/words.js";
import { badge, button, empty, folded, linkButton, when } from "../parts/controls.js";
import { promptOf, rawOf } from "../parts/exchange.js";
import { keptBack } from "../shell/as-of.js";

/** @param {import("../core/router.js").Page} page */
export default async function wire(page) {
  const [list, after] = [h("div.stack"), h("div")];
  page.head(
    "Wire",
    "What went to your provider and what came back, with keys removed. It is kept in memory only.",
    button("Refresh", () => reload()),
  );
  page.add(keptBack("Requests"), list, after);
  const reload = await page.watch(
    () => get(`${REST}/wire`),
    (/** @type {any[]} */ records) => {
      fillKeyed(
        list,
        records,
        (record) => record.created_at,
        (record) =>
          h(
            "article.panel",
            h(
              "div.row",
              badge(record.status || "no answer", record.status >= 200 && record.status < 300 ? "good" : "bad"),
              h("code", record.address),
              h(
                "span.muted",
                when(record.created_at),
                ` · ${count(record.request.length, "character")} out, ${count(record.response.length, "character")} back`,
              ),
            ),
            h(
              "div.folds",
              folded("Messages", () => promptOf(record)),
              rawOf(record),
            ),
          ),
      );
      fill(
        after,
        !records.length &&
          empty(
            "wire",
            "The wire is quiet",
            "Requests since Lorestone started show here.",
            linkButton("Connect a chat", addressOf("connect")),
          ),
      );
    },
  );
}
