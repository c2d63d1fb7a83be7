// Moves between a campaign's pages without loading the document again, so the scribe's talk goes on.

import { confirmed } from "../parts/dialogs.js";
import { button, empty } from "../parts/controls.js";
import { worded } from "../parts/messages.js";
import { warn } from "../shell/notices.js";
import { ApiError, messageOf } from "./api.js";
import { fill, find, h } from "./dom.js";
import { announce, watch } from "./live.js";
import { addressOf, campaign } from "./start.js";

/**
 * What a module of `pages/` is given.
 * @typedef {object} Page
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborted when the page is left.
 * @property {(title: string, about: import("./dom.js").Child, ...actions: import("./dom.js").Child[]) => void} head
 * @property {(...children: import("./dom.js").Child[]) => void} add
 * @property {<T>(load: () => Promise<T>, draw: (loaded: T) => unknown) => Promise<() => Promise<void>>} watch
 * @property {(query: import("./start.js").Query) => void} remember Puts the page's state in its address.
 * @property {(work: () => Promise<unknown>, address: string) => Promise<void>} leave For work that removes what the page shows.
 */

let leaving = new AbortController();
let shown = "";

export const currentPage = () => location.pathname.split("/")[3] || "codex";
const here = () => location.pathname + location.search;

export function startRouter() {
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a[href]:not([download], [target])");
    const address = link?.getAttribute("href");
    if (event.ctrlKey || event.metaKey || event.shiftKey || !address?.startsWith(addressOf(""))) return;
    event.preventDefault();
    link?.closest("dialog")?.close();
    go(address);
  });
  addEventListener("popstate", async () => {
    if (here() === shown) return;
    if (await mayDiscard()) show();
    else history.pushState(null, "", shown);
  });
  addEventListener("beforeunload", (event) => find("[data-unsaved]") && event.preventDefault());
  show(false);
}

/** @param {string} address */
export async function go(address) {
  if (!(await mayDiscard())) return;
  history.pushState(null, "", address);
  await show();
}

/** Asks first, if there is typing that isn't saved. @param {Element} [within] */
export async function mayDiscard(within = find("#page")) {
  if (!within.querySelector("[data-unsaved]")) return true;
  return confirmed("Discard what you typed?", "It hasn't been saved.", "Discard");
}

async function show(moveFocus = true) {
  leaving.abort();
  leaving = new AbortController();
  shown = here();
  const [{ signal }, name, main] = [leaving, currentPage(), find("#page")];
  const [header, root] = [h("header.page-head"), h("div.page", { "data-page": name })];
  root.append(header);
  main.ariaBusy = "true";
  announce("page", name);
  /** @type {Page} */
  const page = {
    query: new URLSearchParams(location.search),
    signal,
    head(title, about, ...actions) {
      if (!signal.aborted) document.title = `${title} · ${campaign.name} · Lorestone`;
      fill(header, h("div", h("h1", { dir: "auto" }, title), h("p.about", about)), h("div.row", actions));
    },
    add: (...children) => root.append(...h("div", children).childNodes),
    watch: (load, draw) => watch(load, draw, { signal, failed: (error) => signal.aborted || reportStale(error) }),
    async leave(work, address) {
      leaving.abort();
      await work()
        .then(() => history.replaceState(null, "", address))
        .finally(show);
    },
    remember(query) {
      if (!signal.aborted) history.replaceState(null, "", (shown = addressOf(name, query)));
    },
  };
  try {
    await (await import(`../pages/${name}.js`)).default(page);
  } catch (error) {
    if (!(error instanceof ApiError)) console.error(error);
    fill(
      root,
      h("h1", "This page didn't open"),
      empty(
        "warning",
        "What went wrong",
        worded(messageOf(error)),
        button("Try again", () => show()),
      ),
    );
  }
  if (signal.aborted) return;
  main.replaceChildren(root);
  main.ariaBusy = "false";
  scrollTo(0, 0);
  if (moveFocus) main.focus({ preventScroll: true });
}

/** The rail already says when the server is away. @param {unknown} error */
function reportStale(error) {
  if (!(error instanceof ApiError)) console.error(error);
  if (!(error instanceof ApiError && error.status === 0)) warn(messageOf(error));
}
