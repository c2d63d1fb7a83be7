// Where replies come from.

import { get, patch } from "../core/api.js";
import { h } from "../core/dom.js";
import { APP, REST, start } from "../core/start.js";
import { tell } from "../shell/notices.js";
import { form, input, submit } from "./controls.js";
import { sendBasedOn } from "./dialogs.js";
import { presets } from "./presets.js";

/** @param {{atOnce?: boolean}} [options] `atOnce` saves a provider as soon as it is picked or typed. */
export async function providerForm({ atOnce = false } = {}) {
  if (start.upstream)
    return h(
      "p",
      "From ",
      h("code", start.upstream),
      ". Lorestone was started with that address, which overrides any that is saved.",
    );
  const upstream = (await get(`${APP}/settings`)).find((/** @type {any} */ each) => each.key === "proxy.upstream");
  const own = upstream.campaign !== null;
  const address = input("address", {
    type: "url",
    class: "grows",
    value: upstream.campaign ?? upstream.codex ?? "",
    placeholder: "https://…/v1",
    "aria-label": "Provider's address",
  });
  let base = own ? upstream.campaign : upstream.codex;
  const save = async () => {
    const route = own ? `${REST}/settings` : "/api/settings";
    const wanted = { "proxy.upstream": address.value || null };
    const saved = await sendBasedOn({ "proxy.upstream": base }, (based) => patch(route, { ...wanted, ...based }));
    base = address.value ? (address.value = saved["proxy.upstream"]) : null;
    tell("The provider's address is saved.");
  };
  if (atOnce) address.addEventListener("change", () => address.form?.requestSubmit());
  return form(
    save,
    presets(
      ({ url }) => ((address.value = url), atOnce ? save() : address.focus()),
      ({ url }) => ((address.value = url), save()),
    ),
    h("div.row", address, submit("Save")),
    h(
      "small",
      `For ${own ? "this campaign" : "every campaign that has none of its own"}. The key stays in your chat client.`,
    ),
  );
}
