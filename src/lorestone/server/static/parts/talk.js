// A conversation with a model that has tools. The scribe and the librarian both use it.

import { post } from "../core/api.js";
import { fill, fillKeyed, h, prose } from "../core/dom.js";
import { APP } from "../core/start.js";
import { button, entryLink, form, Refusal, submit, textarea } from "./controls.js";
import { worded } from "./messages.js";
import { toolCall, writes } from "./trace.js";

/** @typedef {{role: string, content: string, tools?: any[], used?: {entry_id: string, title: string}[], written?: any[], problem?: string}} Remark */

/**
 * What is typed stays in its field until `send` has succeeded.
 * @param {string} label @param {import("../core/dom.js").Child} opening Shown until something is said. @param {(message: string, signal: AbortSignal) => Promise<unknown>} send
 */
export function talkView(label, opening, send) {
  const [remarks, before, waiting] = [h("div.stack"), h("div", opening), h("div.stack")];
  const log = h("div.log.stack", { role: "log", tabindex: 0, "aria-label": "Conversation" }, before, remarks, waiting);
  const typed = textarea("message", { required: true, placeholder: label, "aria-label": label });
  const toEnd = () => requestAnimationFrame(() => (log.scrollTop = log.scrollHeight));
  const composer = form(
    async ({ message }) => {
      const stopping = new AbortController();
      const stop = button("Stop", () => (typed.focus(), stopping.abort()), { class: "small" });
      const progress = h("progress.grows", { "aria-label": "Waiting for the model" });
      fill(waiting, h("p.remark.user.text", message), h("div.row", progress, stop));
      toEnd();
      try {
        await send(message, stopping.signal);
      } catch (error) {
        throw stopping.signal.aborted ? new Refusal("Stopped waiting. The model may yet act on what it was sent.") : error;
      } finally {
        fill(waiting);
      }
      if (typed.value === message) typed.value = "";
    },
    h("div.saying", typed, submit("Send")),
  );
  typed.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });
  return {
    element: h("div.talk", log, composer),
    /** @param {Remark[]} said */
    async show(said) {
      // Nothing that was said is lost if the server is away just now.
      const html = await post(`${APP}/markdown`, { texts: said.map((each) => each.content) }).catch(() => []);
      before.hidden = said.length > 0;
      fillKeyed(
        remarks,
        said.map((each, place) => ({ ...each, place })),
        (each) => String(each.place),
        (each) => drawRemark(each, html[each.place]),
      );
      toEnd();
    },
  };
}

/** @param {Remark} remark @param {string} [html] */
function drawRemark({ role, content, tools = [], used = [], written = [], problem }, html) {
  if (role === "user") return h("p.remark.user.text", { dir: "auto" }, content);
  return h(
    "div.remark.stack.tight",
    h("div", tools.map(toolCall)),
    html ? prose(html) : h("p.text", content),
    problem && h("p.problem", worded(problem)),
    used.length > 0 &&
      h(
        "p.row.tight.sources",
        h("small", "From"),
        used.map((each) => entryLink(each.entry_id, each.title)),
      ),
    writes(written),
  );
}
