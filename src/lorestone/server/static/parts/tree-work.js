// What can be done to a book's tree. Each change says what it did, and offers to undo it.

import { get, patch, post, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { REST, withQuery } from "../core/start.js";
import { seeThrough } from "../shell/jobs.js";
import { tell, warn } from "../shell/notices.js";
import { checkbox, field, folded, input, select, verbatim } from "./controls.js";
import { ask, sendBasedOn } from "./dialogs.js";
import { canMove, pathTo } from "./outline.js";

/** @typedef {import("./outline.js").Row} Row */

const BUILDS = [
  ["meaning", "By meaning", "Groups entries that are about the same things. It runs on this machine."],
  ["metadata", "By what the file says", "From folders, groups, kinds and prefixes of titles."],
  ["model", "By a model", "A model names the categories and files each entry. It takes several calls."],
];

/** @param {string} bookId @param {Element} progress Where long work shows how far it is. */
export function treeWork(bookId, progress) {
  const route = `${REST}/books/${bookId}/tree`;
  /** @param {string} expected What the person takes the last change to be. */
  const undo = async (expected) => {
    const { done, warnings } = await post(withQuery(`${route}/undo`, { expected }));
    warnings.forEach(warn);
    tell(done);
  };
  let last = "";
  /** @param {any} report */
  const told = async (report) => {
    const job = report.job_id && (await seeThrough(report.job_id, progress));
    const { done, warnings } = job?.result ?? report;
    warnings.forEach(warn);
    if (job?.state === "cancelled") tell("Stopped. Asked again, it goes on from where it was.");
    else tell((last = done), { label: "Undo", work: () => undo(done) });
    return report;
  };
  /** @param {string} label @param {string} path @param {unknown} body */
  const slowly = async (label, path, body) => {
    progress.replaceChildren(h("div.job", h("span", label), h("progress", { "aria-label": label })));
    return told(await post(`${route}/${path}`, body).finally(() => progress.replaceChildren()));
  };
  const nodeId = (/** @type {Row} */ row) => (row.type === "node" ? row.id : null);
  /** @param {Row} row @param {Row} target @param {number} [position] */
  const move = async (row, target, position) =>
    told(
      await (row.type === "entry"
        ? post(`${route}/entries/move`, { entries: [row.id], node: nodeId(target) })
        : post(`${route}/nodes/${row.id}/move`, { parent: nodeId(target), position })),
    );
  const placeName = (/** @type {Row} */ row) =>
    pathTo(row)
      .slice(1)
      .map((each) => each.label)
      .join(" / ") || "The top";
  const byModel = () =>
    field("Have a model write it", checkbox("model"), "Otherwise it is made here, from the entries' own words.");

  return {
    undo: () => undo(last),
    lastChange: async () => (last = await get(`${route}/undo`)),
    /** @param {import("./card.js").Card} card */
    bin: async ({ entry }) => told(await remove(withQuery(`${route}/entries/${entry.id}`, { version: entry.version }))),
    move,
    /** @param {Row} row @param {Map<string, Row>} rows */
    askWhere(row, rows) {
      const places = [...rows.values()].filter((each) => canMove(row, each));
      if (!places.length) return warn("There is nowhere to move it yet. Make a category first.");
      return ask(
        `Move ${row.label}`,
        field(
          "To",
          select(
            "to",
            places.map((each) => [each.id, placeName(each)]),
          ),
        ),
        "Move",
        ({ to }) => move(row, /** @type {Row} */ (rows.get(to))),
      );
    },
    /** @param {Row} parent */
    create: (parent) =>
      ask(
        "New category",
        field("Label", input("label", { required: true }), `Under ${parent.label}.`),
        "Create",
        async ({ label }) => told(await post(`${route}/nodes`, { label, parent: nodeId(parent) })),
      ),
    /** @param {Row} row @param {Record<string, string>} fields @param {Record<string, string>} base */
    change: async (row, fields, base) =>
      told(await sendBasedOn(base, (based) => patch(`${route}/nodes/${row.id}`, { ...fields, ...based }))),
    /** @param {Row} row @param {Map<string, Row>} rows */
    delete(row, rows) {
      const others = [...rows.values()].filter((each) => each.type === "node" && canMove(row, each));
      const into = select("into", [["", "The category above it"], ...others.map((each) => [each.id, placeName(each)])]);
      return ask(
        `Delete ${row.label}?`,
        field("What it holds goes to", into, "No entry is deleted."),
        "Delete",
        async (values) => told(await remove(withQuery(`${route}/nodes/${row.id}`, values))),
        "danger",
      );
    },
    /** @param {Row} row @param {Record<string, boolean>} flags */
    flag: async (row, flags) => told(await post(`${route}/nodes/${row.id}/flags`, flags)),
    async build() {
      const choices = BUILDS.map(([value, name, about], place) =>
        h(
          "label.option",
          h("input", { type: "radio", name: "method", value, checked: !place }),
          h("strong", name),
          h("small", about),
        ),
      );
      const preview = folded("What a model would be sent", async () =>
        verbatim(Object.values(await get(`${route}/prompt`)).join("\n\n"), "The first prompt"),
      );
      const order = await ask(
        "Build the tree",
        [h("p", "The new tree replaces this one. You can undo it."), choices, preview],
        "Build",
        (values) => values,
      );
      if (order) await slowly("Building the tree", "build", order);
    },
    /** @param {Row} row */
    async summarise(row) {
      const stale = row.type === "book" && field("Only those that are out of date", checkbox("stale", true));
      const order = await ask(
        row.type === "book" ? "Write the summaries again" : `Summarise ${row.label} again`,
        [h("p", "The new words replace those that are there, your own too. You can undo it."), stale, byModel()],
        "Write",
        (values) => values,
      );
      const subject = row.type === "book" ? {} : { [row.type]: row.id };
      if (order)
        await slowly("Writing summaries", "summaries", {
          ...subject,
          stale: "stale" in order,
          model: "model" in order,
        });
    },
  };
}
