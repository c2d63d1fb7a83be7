// The campaign picker: open, create, rename, fork, delete, and the sample.

import { get, patch, post, put, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { lastly } from "../core/live.js";
import { currentPage } from "../core/router.js";
import { addressOf, campaign, REST } from "../core/start.js";
import { badge, button, field, input } from "../parts/controls.js";
import { ask, openDialog } from "../parts/dialogs.js";
import { leaveFor } from "./notices.js";

/** @param {{name: string}} record */
const open = (record) => location.assign(addressOf("codex", {}, record.name));

/** @param {string} value @param {string} [help] */
const nameField = (value, help) => field("Name", input("name", { value, required: true }), help);

export async function pickCampaign() {
  /** @type {(typeof campaign)[]} */
  const every = await get("/api/campaigns");
  openDialog(
    "Campaigns",
    h(
      "ul.choices",
      every.map((each) =>
        h(
          "li",
          h(
            "a",
            { href: addressOf("codex", {}, each.name), target: "_self", "aria-current": each.id === campaign.id },
            each.name,
            each.sample && badge("sample"),
          ),
        ),
      ),
    ),
    h(
      "div.row",
      button("New campaign", create, { icon: "add", class: "primary" }),
      !every.some((each) => each.sample) && sampleButton(),
    ),
    h("h3", campaign.name),
    h("div.row", button("Rename", rename), button("Fork", fork), button("Delete", destroy, { class: "danger" })),
  );
}

export const sampleButton = () => button("Bring back the sample", async () => open(await put("/api/sample")));

const create = () =>
  ask(
    "New campaign",
    nameField("", "One story world, with its own books, chats and settings."),
    "Create",
    async (values) => open(await post("/api/campaigns?new=true", values)),
  );

const rename = () =>
  ask(
    "Rename the campaign",
    nameField(campaign.name, "Its address changes too, so paste the new one into your chat client."),
    "Rename",
    async (values) =>
      location.assign(addressOf(currentPage(), {}, (await lastly(() => patch(REST, values))).name) + location.search),
  );

const fork = () =>
  ask(
    "Fork the campaign",
    nameField(
      `${campaign.name}-fork`,
      "A copy with its books, chats and settings. No edit there reaches this campaign, or your vault.",
    ),
    "Fork",
    async (values) => open(await post(`${REST}/fork`, values)),
  );

const destroy = () =>
  ask(
    `Delete ${campaign.name}?`,
    h(
      "p",
      "Its chats go with it, and the books that no other campaign uses. A copy of the whole codex is kept first, which you can go back to under Import and export.",
    ),
    "Delete",
    () => removeFor("/"),
    "danger",
  );

export async function clearSample() {
  const [every, { untouched }] = await Promise.all([get("/api/campaigns"), get(`${REST}/sample`)]);
  const other = untouched && every.find((/** @type {typeof campaign} */ each) => !each.sample);
  const about = h("p", "The sample's entries go. You can bring them back from the campaign picker.");
  const help = untouched
    ? "For the empty campaign that takes its place."
    : "What you added or changed here, and your chats, stay in a campaign of this name.";
  await ask("Clear the sample", [about, !other && nameField("my-world", help)], "Clear it", async (values) => {
    if (other) return removeFor(addressOf("codex", {}, other.name));
    const { name } = await lastly(() => post(`${REST}/sample/clear`, values));
    leaveFor(addressOf("codex", {}, name), "The sample is cleared.");
  });
}

/** @param {string} address */
async function removeFor(address) {
  const { backup } = await lastly(() => remove(REST));
  leaveFor(
    address,
    backup
      ? `${campaign.name} is deleted. The codex as it was is kept under Import and export.`
      : "The sample is cleared.",
  );
}
