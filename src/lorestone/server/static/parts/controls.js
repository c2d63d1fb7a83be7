// The small pieces that every page is made of.

import { ApiError, messageOf } from "../core/api.js";
import { fill, freshId, h } from "../core/dom.js";
import { addressOf } from "../core/start.js";
import { ago, hueOf } from "../core/words.js";
import { tell, warn } from "../shell/notices.js";
import { icon } from "./icons.js";
import { worded } from "./messages.js";

/** @typedef {import("../core/dom.js").Child} Child */
/** @typedef {import("./icons.js").Icon} Icon */

/** A complaint about what was typed, which is no fault of the page. */
export class Refusal extends Error {}

/**
 * Runs one piece of work at a time for a control, and says why if it fails.
 * @param {Element} control @param {() => unknown} work @param {(message: string) => void} [report]
 */
export async function attempt(control, work, report = warn) {
  if (control.ariaDisabled === "true") return;
  // Unlike `disabled`, this leaves it the focus.
  control.ariaDisabled = "true";
  try {
    await work();
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof Refusal)) console.error(error);
    report(messageOf(error));
  } finally {
    control.ariaDisabled = null;
  }
}

/** @param {Child} label @param {() => unknown} work @param {{icon?: Icon, class?: string} & Record<string, any>} [options] */
export function button(label, work, { icon: name, ...attributes } = {}) {
  const element = h("button.button", { type: "button", ...attributes }, name && icon(name), label);
  element.addEventListener("click", () => attempt(element, work));
  return element;
}

/** @param {Icon} name @param {string} label @param {() => unknown} work */
export const iconButton = (name, label, work) =>
  button("", work, { icon: name, class: "quiet square", "aria-label": label, title: label });

/** @param {Child} label @param {string} [kind] */
export const submit = (label, kind = "primary") => h("button.button", { type: "submit", class: kind }, label);

/** @param {Child} label @param {string} href @param {string} [kind] */
export const linkButton = (label, href, kind) => h("a.button", { href, class: kind }, label);

/** @param {string} id @param {string} title */
export const entryLink = (id, title) => h("a", { href: addressOf("entry", { id }), dir: "auto" }, title);

/**
 * A form that shows a failure in place, and keeps what was typed. Ctrl+Enter sends it.
 * @param {(values: Record<string, any>) => unknown} work @param {Child[]} children
 * @returns {HTMLFormElement}
 */
export function form(work, ...children) {
  const problem = h("p.problem", { role: "alert" });
  const element = h("form.stack", children, problem);
  element.addEventListener("submit", (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    fill(problem);
    const control = element.querySelector("[type=submit]") ?? element;
    attempt(
      control,
      () => work(Object.fromEntries(new FormData(element))),
      (message) => {
        fill(problem, worded(message));
        problem.scrollIntoView({ block: "nearest" });
      },
    );
  });
  element.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  });
  return element;
}

/** Marks a form as holding unsaved typing, until it is released. @param {HTMLFormElement} element */
export function guarded(element) {
  element.addEventListener("input", () => element.toggleAttribute("data-unsaved", true));
  return element;
}

/** @param {Child} label @param {HTMLElement} control @param {Child} [help] */
export function field(label, control, help) {
  const note = help ? h("small", { id: freshId() }, typeof help === "string" ? worded(help) : help) : null;
  const target = control.matches("input, select, textarea, [role=group]")
    ? control
    : (control.querySelector("input, textarea") ?? control);
  const name = h("label", { id: freshId(), for: (target.id ||= freshId()) }, label);
  if (target.matches("[role=group]")) target.setAttribute("aria-labelledby", name.id);
  if (note) target.setAttribute("aria-describedby", note.id);
  return control.matches("[type=checkbox]")
    ? h("div.field.ticked", control, name, note)
    : h("div.field", name, control, note);
}

/** @param {string} name @param {Record<string, any>} [attributes] */
export const input = (name, attributes) =>
  h("input", { name, type: "text", autocomplete: "off", dir: "auto", ...attributes });

/** @param {string} name @param {Record<string, any>} [attributes] */
export const textarea = (name, attributes) => h("textarea", { name, dir: "auto", ...attributes });

/** @param {string} name @param {boolean} [checked] @param {Record<string, any>} [attributes] */
export const checkbox = (name, checked = false, attributes = {}) =>
  h("input", { name, type: "checkbox", checked, ...attributes });

/** A switch that acts at once, and springs back if that fails. @param {string} name @param {boolean} checked @param {(on: boolean) => unknown} work */
export function toggle(name, checked, work) {
  const element = checkbox(name, checked, { role: "switch" });
  element.addEventListener("change", async () => {
    const wanted = element.checked;
    try {
      await work(wanted);
    } catch (error) {
      element.checked = !wanted;
      warn(messageOf(error));
    }
  });
  return element;
}

/** @param {string} name @param {(string | string[])[]} options Values, or pairs of value and label. @param {Record<string, any>} [attributes] */
export function select(name, options, attributes) {
  const choices = options.map((each) => (typeof each === "string" ? [each, each] : each));
  return h(
    "select",
    { name, ...attributes },
    choices.map(([value, label]) => h("option", { value }, label)),
  );
}

/** Buttons of which one is pressed. @param {string} label @param {string[][]} options @param {string} chosen @param {(value: string) => unknown} choose */
export function chips(label, options, chosen, choose) {
  const buttons = options.map(([value, text]) =>
    h(
      "button.chip",
      {
        type: "button",
        "aria-pressed": value === chosen,
        onclick() {
          buttons.forEach((each, place) => (each.ariaPressed = String(options[place][0] === value)));
          choose(value);
        },
      },
      text,
    ),
  );
  return h("div.row.tight", { role: "group", "aria-label": label }, buttons);
}

/** @param {Child} text @param {"good" | "warn" | "bad" | ""} [tone] */
export const badge = (text, tone = "") => h("span.badge", { class: tone }, text);

/** @param {string} kind */
export const kindMark = (kind) => h("span.kind", { "--hue": hueOf(kind) }, kind || "lore");

/** @param {string} moment */
export const when = (moment) => h("time", { datetime: moment, title: new Date(moment).toLocaleString() }, ago(moment));

/** @param {Icon} name @param {string} title @param {Child} advice @param {Child[]} actions */
export const empty = (name, title, advice, ...actions) =>
  h("div.empty", icon(name), h("h2", title), h("p", advice), actions.length && h("div.row", actions));

/** @param {Child} title @param {Child[]} children */
export const panel = (title, ...children) => h("section.panel", h("h2", { dir: "auto" }, title), children);

/** A part that is drawn when it is first opened. @param {Child} summary @param {() => Child | Promise<Child>} draw */
export function folded(summary, draw, open = false) {
  const body = h("div.stack");
  const element = h("details", { open }, h("summary", summary), body);
  const load = () =>
    attempt(
      body,
      async () => fill(body, await draw()),
      (message) => fill(body, h("p.problem", worded(message))),
    );
  if (open) load();
  else element.addEventListener("toggle", load, { once: true });
  return element;
}

/** @param {string} text @param {string} label */
export const verbatim = (text, label) => h("pre", { tabindex: 0, role: "group", "aria-label": label }, text);

/** @param {string} text @param {string} what */
export function copyable(text, what) {
  const shown = verbatim(text, what);
  const copy = async () => {
    getSelection()?.selectAllChildren(shown);
    // The clipboard's API is missing over plain HTTP from another machine.
    if (navigator.clipboard) await navigator.clipboard.writeText(text);
    else document.execCommand("copy");
    tell(`Copied ${what}.`);
  };
  return h("div.copyable", shown, iconButton("copy", `Copy ${what}`, copy));
}

/** @param {string} label @param {string[]} heads @param {Child[][]} rows */
export const table = (label, heads, rows) =>
  h(
    "div.scrolls",
    { tabindex: 0, role: "group", "aria-label": label },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          heads.map((head) => h("th", head)),
        ),
      ),
      h(
        "tbody",
        rows.map((cells) =>
          h(
            "tr",
            cells.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );

/** @param {string} label @param {(files: File[]) => unknown} take @param {{accept?: string, multiple?: boolean, class?: string}} [options] */
export function fileButton(label, take, { class: kind, ...attributes } = {}) {
  const chooser = h("input", { type: "file", hidden: true, ...attributes });
  const opener = button(label, () => chooser.click(), { class: kind });
  chooser.addEventListener("change", () => {
    const files = [...chooser.files];
    chooser.value = "";
    attempt(opener, () => take(files));
  });
  return h("span", opener, chooser);
}
