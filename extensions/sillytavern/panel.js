/** The drawer under Extensions. */

import { sendBooks } from "./books.js";
import { addNamedPrompts } from "./injection.js";
import { memoryStatus, switchMemory } from "./memory.js";
import { ask } from "./server.js";
import { campaign, change, chooseCampaign, settings, tavern } from "./settings.js";
import { fillFeed, make, markReplies } from "./showing.js";

const REFRESH_MS = 3000;
const part = (name) => document.getElementById(`lorestone-${name}`);

export async function addPanel() {
  const page = await (await fetch(new URL("panel.html", import.meta.url))).text();
  document.getElementById("extensions_settings2").insertAdjacentHTML("beforeend", page);
  part("pairing").textContent = `lorestone pair ${location.origin}`;
  for (const control of document.querySelectorAll("#lorestone [name]")) {
    const property = { checkbox: "checked", number: "valueAsNumber" }[control.type] ?? "value";
    control[property] = settings()[control.name];
    control.addEventListener("change", () => {
      const value = control[property];
      if (!Number.isNaN(value)) change({ [control.name]: value.trim?.() ?? value });
      if (value === "manager") addNamedPrompts();
      markReplies();
      refresh();
    });
  }
  part("campaign").addEventListener("change", (event) => chooseCampaign(event.target.value));
  part("memory").addEventListener("change", (event) => switchMemory(event.target.checked).catch(console.warn).then(refresh));
  part("send").addEventListener("click", send);
  // Only while the drawer is in sight.
  setInterval(() => part("feed").offsetParent && refresh(), REFRESH_MS);
  new IntersectionObserver(([seen]) => seen.isIntersecting && refresh()).observe(part("status"));
}

async function refresh() {
  part("depth").style.display = settings().placement === "chat" ? "" : "none";
  try {
    const status = await ask("GET", "/status", { query: { character: tavern().name2 } });
    part("status").textContent = "Connected.";
    if (document.activeElement !== part("campaign")) {
      const names = status.campaigns.map((name) => make("option", { value: name }, name));
      part("campaign").replaceChildren(make("option", { value: "" }, `Automatic (${status.campaign})`), ...names);
      part("campaign").value = campaign();
    }
    const home = `${settings().address.replace(/\/+$/, "")}/c/${encodeURIComponent(campaign() || status.campaign)}`;
    for (const link of part("links").children) Object.assign(link, { href: `${home}/${link.dataset.page}`, target: "_blank" });
    const { enabled, summary, backlog, job } = await memoryStatus();
    part("memory").checked = enabled;
    part("remembering").textContent = summary + (backlog && job?.state === "running" ? ` ${job.done} of ${job.total} read.` : "");
    await fillFeed(part("feed"));
  } catch (error) {
    part("status").textContent = error.message;
  }
}

async function send() {
  part("send").disabled = true;
  part("sent").textContent = "Sending…";
  part("sent").textContent = await sendBooks().then(
    (lines) => lines.join("\n"),
    (error) => error.message,
  );
  part("send").disabled = false;
  await refresh();
}
