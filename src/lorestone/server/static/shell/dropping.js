// A file dropped anywhere is imported.

import { h } from "../core/dom.js";
import { attempt } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { importFiles } from "../parts/importing.js";

export function acceptDrops() {
  const veil = h(
    "div.veil",
    { hidden: true },
    icon("files"),
    h("p", "Drop a lorebook, a card, a document or a chat log to import it"),
  );
  document.body.append(veil);
  /** @param {DragEvent} event */
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    veil.hidden = false;
  });
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    veil.hidden = true;
    const files = [...(event.dataTransfer?.files ?? [])];
    attempt(h("div"), () => importFiles(files));
  });
}
