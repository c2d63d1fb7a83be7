// Chat clients that run in a browser, whose sites must be allowed before they can use the proxy.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { tell } from "../shell/notices.js";
import { button } from "./controls.js";

/** @param {string} site @param {boolean} allow */
const decide = (site, allow) => post("/api/sites", { site, allow });

/** @param {string} site */
export function refusedSite(site) {
  const allow = async () => {
    await decide(site, true);
    tell(`${site} is allowed. Send your message there again.`);
  };
  return h(
    "div.notice.warn.row.apart",
    { role: "group", "aria-label": site },
    h(
      "p",
      h("strong", site),
      " tried to use Lorestone, and was refused. Allow it only if you chat there: it can then read your lore through replies, and use the keys of your connections.",
    ),
    h(
      "div.row.tight",
      button("Allow", allow, { class: "primary" }),
      button("Dismiss", () => decide(site, false)),
    ),
  );
}

/** @param {string} site */
export function allowedSite(site) {
  const remove = async () => {
    await decide(site, false);
    tell(`${site} is no longer allowed.`, { label: "Undo", work: () => decide(site, true) });
  };
  return h(
    "div.row.tight",
    h("small", h("code", site), " may use the proxy."),
    button("Remove", remove, { class: "small", "aria-label": `Stop allowing ${site}` }),
  );
}
