// The rail: the campaign, the way to each page, and what is going on.

import { get } from "../core/api.js";
import { fill, find, h } from "../core/dom.js";
import { on, watch } from "../core/live.js";
import { addressOf, campaign, REST } from "../core/start.js";
import { spoken } from "../core/words.js";
import { button, iconButton } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { chapterPicker } from "./as-of.js";
import { pickCampaign } from "./campaigns.js";
import { jobList } from "./jobs.js";
import { tell, tellWhatWasCarried } from "./notices.js";
import { DESTINATIONS, FOLDED } from "./destinations.js";
import { scribeButton } from "./scribe.js";
import { showShortcuts } from "./shortcuts.js";
import { hasAgent } from "./webmcp.js";

const BELONGS_TO = /** @type {Record<string, string>} */ ({ entry: "codex", librarian: "inbox", welcome: "connect" });
const THEMES = ["system", "light", "dark"];

export function drawRail() {
  const rail = find("#rail");
  const waiting = h("span.count");
  const reach = h("span.light", "Connecting");
  const setOpen = (/** @type {boolean} */ open) =>
    (menu.ariaExpanded = String(rail.toggleAttribute("data-open", open)));
  const menu = iconButton("menu", "Menu", () => setOpen(!rail.hasAttribute("data-open")));
  menu.classList.add("menu");
  const groups = Object.entries(DESTINATIONS).map(([group, pages]) => {
    const links = pages.map(({ page, label }) =>
      h("a", { href: addressOf(page), "data-to": page }, icon(page), label, page === "inbox" && waiting),
    );
    return group === FOLDED
      ? h("details", h("summary.overline", group), links)
      : h("div", { role: "group", "aria-label": group }, h("p.overline", { "aria-hidden": true }, group), links);
  });
  fill(
    rail,
    h(
      "a.brand",
      { href: addressOf("codex"), "aria-label": "Lorestone" },
      h("img", { src: new URL("../stone.svg", import.meta.url), alt: "", width: 30, height: 30 }),
      h("span", "Lorestone"),
    ),
    button([h("span", { dir: "auto" }, campaign.name), icon("down")], pickCampaign, {
      class: "picker",
      "aria-label": `Campaign: ${campaign.name}`,
      "aria-haspopup": "dialog",
    }),
    chapterPicker(),
    scribeButton(!hasAgent),
    menu,
    h("nav", { "aria-label": "Pages" }, groups),
    h(
      "div.foot",
      jobList(),
      hasAgent && h("p.light.on", "Tools offered to your agent"),
      h(
        "div.row.tight",
        reach,
        iconButton("theme", "Change the theme", nextTheme),
        iconButton("keyboard", "Keyboard shortcuts", showShortcuts),
      ),
    ),
  );
  on("page", (name) => {
    setOpen(false);
    for (const link of rail.querySelectorAll("nav a"))
      link.ariaCurrent = link.dataset.to === (BELONGS_TO[name] ?? name) ? "page" : null;
    rail.querySelector("details:has([aria-current])")?.setAttribute("open", "");
  });
  on("reach", (reached) => {
    reach.className = `light ${reached ? "on" : "off"}`;
    reach.textContent = reached ? "Live" : "Server away";
  });
  // A page says so if the campaign can't be read.
  watch(
    () => get(`${REST}/inbox`, { limit: 1 }),
    ({ total }) => fill(waiting, total),
  ).catch(() => {});
  tellWhatWasCarried();
}

function nextTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = THEMES[(THEMES.indexOf(dataset.theme ?? "") + 1) % THEMES.length];
  localStorage.setItem("lorestone.theme", dataset.theme);
  tell(dataset.theme === "system" ? "The theme follows your system." : `${spoken(dataset.theme)} theme.`);
}
