// From nothing to a chat that gets its lore, in four steps.

import { get, messageOf, patch, put } from "../core/api.js";
import { fill, fillKeyed, find, h } from "../core/dom.js";
import { addressOf, REST } from "../core/start.js";
import { beacon } from "../parts/beacon.js";
import { BASE, clientPicker } from "../parts/clients.js";
import { editConnection } from "../parts/connection-dialog.js";
import { badge, button, copyable, linkButton } from "../parts/controls.js";
import { memorySwitch } from "../parts/memory.js";
import { MODES, needsModel } from "../parts/modes.js";
import { phoneFold } from "../parts/phone.js";
import { providerForm } from "../parts/provider.js";
import { allowedSite } from "../parts/sites.js";
import { warn } from "../shell/notices.js";

/** @param {import("../core/router.js").Page} page */
export default async function connect(page) {
  const [forMode, allowed, own, phone] = [h("div"), h("div.stack.tight"), h("div.stack.tight"), phoneFold()];
  const more = h(
    "div.stack.tight",
    h("h3", "More than one provider?"),
    h("p", "Each connection has an address of its own. Give each of your client's profiles one, and switch there."),
    own,
    h(
      "div",
      button("Add a provider", () => editConnection(), { icon: "add" }),
    ),
  );
  const provider = await providerForm();
  const modes = h(
    "div.pair",
    { role: "radiogroup", "aria-label": "Mode" },
    MODES.map(({ mode, name, calls, about }) =>
      h(
        "label.option",
        h("input", { type: "radio", name: "mode", value: mode }),
        h("span.row.apart", h("strong", name), badge(calls)),
        h("small", about),
      ),
    ),
  );
  let mode = "";
  const showMode = () => (find(`[value="${mode}"]`, modes).checked = true);
  modes.addEventListener("change", (/** @type {any} */ event) =>
    patch(`${REST}/settings`, { "recall.mode": event.target.value }).catch((error) => {
      showMode();
      warn(messageOf(error));
    }),
  );
  const step = (/** @type {string} */ title, /** @type {any[]} */ ...body) => h("li.panel", h("h2", title), body);

  page.head("Connect", "Lorestone stands between your chat client and your provider, and adds the lore on the way.", linkButton("Guide me", addressOf("welcome")));
  page.add(
    await beacon(page),
    h(
      "ol.steps",
      step("Where do replies come from?", provider, more),
      step("Point your chat client here", clientPicker(), allowed, phone),
      step("How should lore be chosen?", modes, h("small", "Calls are to a model, before each reply."), forMode),
      step("Should it remember?", await memorySwitch(page)),
    ),
  );

  // A token that is limited to its campaigns can't list the connections or the sites.
  await page.watch(
    () =>
      Promise.all([
        get(`${REST}/settings`),
        get("/api/connections").catch(() => null),
        get("/api/sites").catch(() => ({ allowed: [] })),
      ]),
    ([settings, connections, sites]) => {
      fillKeyed(allowed, sites.allowed, String, allowedSite);
      [allowed.hidden, more.hidden, phone.hidden] = [!sites.allowed.length, !connections, !connections];
      fillKeyed(own, (connections ?? []).filter(takesChats), (/** @type {any} */ each) => each.name, ownAddress);
      mode = settings["recall.mode"];
      showMode();
      fill(forMode, connections?.length === 0 && needsModel(mode) && modelWanted());
    },
  );
}

/** @param {any} connection */
const takesChats = ({ borrow, provider }) => !borrow && provider !== "cohere";

/** @param {any} connection */
const ownAddress = ({ name, url }) =>
  h(
    "div.stack.tight",
    h("small", h("strong", name), `, at ${new URL(url).host}`),
    copyable(`${BASE}/via/${encodeURIComponent(name)}/v1`, `the address for ${name}`),
  );

const modelWanted = () =>
  h(
    "div.notice.warn.row.apart",
    { role: "status" },
    h("p", "That choice needs a model of its own, and there is no connection yet."),
    h(
      "div.row.tight",
      button("Use the chat's own model", () => put("/api/connections/chat", { borrow: true })),
      linkButton("Add a connection", addressOf("connections")),
    ),
  );
