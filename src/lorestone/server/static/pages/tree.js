// A book's categories on one side, and whatever is chosen on the other.

import { get } from "../core/api.js";
import { fill, fillKeyed, h, release } from "../core/dom.js";
import { go, mayDiscard } from "../core/router.js";
import { addressOf, APP, REST } from "../core/start.js";
import { count, entries, figure } from "../core/words.js";
import {
  attempt,
  badge,
  button,
  field,
  form,
  guarded,
  input,
  linkButton,
  select,
  submit,
  textarea,
} from "../parts/controls.js";
import { outlineView, pathTo, rowsOf } from "../parts/outline.js";
import { cardOf, showEntry } from "../parts/reader.js";
import { treeWork } from "../parts/tree-work.js";

/** @typedef {import("../parts/outline.js").Row} Row */
/** @typedef {ReturnType<typeof treeWork>} Work */

/** @type {Record<string, string>} */
const MADE = {
  file: "by its file",
  auto: "at import",
  metadata: "from metadata",
  meaning: "from meaning",
  model: "by a model",
  person: "by hand",
};
const FLAGS = [
  ["enabled", "Enable all", "Disable all"],
  ["constant", "Make all constant", "Make none constant"],
  ["selective", "Use secondary keys", "Ignore secondary keys"],
];

/** @param {import("../core/router.js").Page} page */
export default async function tree(page) {
  const [books, shelf] = await Promise.all([get(`${REST}/books`), get(`${APP}/cards`, { limit: 0 })]);
  const named = (/** @type {string | null} */ id) => books.find((/** @type {any} */ each) => each.id === id);
  const book = named(page.query.get("book")) ?? named(shelf.facets.book[0]?.[0]) ?? books[0];
  const [progress, crumbs, title, body] = [
    h("div"),
    h("nav.crumbs", { "aria-label": "Breadcrumbs" }),
    h("h2", { dir: "auto" }),
    h("div"),
  ];
  const work = book.permission === "read-only" ? undefined : treeWork(book.id, progress);
  let chosenId = page.query.get("at") ?? "book";
  /** @type {Map<string, Row>} */
  let rows = new Map();
  let outlines = 0;
  const undoable = h("small", { dir: "auto" });
  let reload = async () => {};

  const choose = async (/** @type {Row} */ row) => {
    if (row.id === chosenId || !(await mayDiscard(body))) return;
    body.replaceChildren();
    page.remember({ book: book.id, at: (chosenId = row.id) });
    await reload();
    // On a narrow screen it lies under the outline.
    if (pane.offsetTop > view.element.offsetTop + view.element.offsetHeight) pane.scrollIntoView();
  };
  const pane = h("section.panel", { "aria-label": "Chosen" }, crumbs, title, body);
  // The row that a dialog would give the focus back to is drawn anew by the move.
  const askWhere = async (/** @type {Row} */ row) => {
    if (!(await work?.askWhere(row, rows))) return;
    await reloadOutline();
    view.reveal(rows.get(row.id) ?? row);
  };
  const view = outlineView({
    choose,
    move: work && ((row, target) => attempt(h("div"), () => work.move(row, target))),
    askWhere,
  });
  const picker = select(
    "book",
    books.map((/** @type {any} */ each) => [each.id, each.name]),
    { value: book.id, "aria-label": "Book", onchange: () => go(addressOf("tree", { book: picker.value })) },
  );
  page.head(
    "Tree",
    "How a book is arranged, for you and for a model that browses it.",
    picker,
    work
      ? [
          button("Undo", work.undo, { icon: "undo", "aria-label": "Undo the last change" }),
          button("Build", work.build, { class: "primary" }),
        ]
      : badge("read-only"),
  );
  page.add(
    progress,
    h(
      "div.workspace",
      h(
        "div.panel",
        input("filter", {
          type: "search",
          placeholder: "Filter",
          "aria-label": "Filter the tree",
          oninput: (/** @type {any} */ event) => view.filter(event.target.value),
        }),
        view.element,
        h(
          "div.row.tight",
          button("Expand all", () => view.foldAll(true), { class: "small" }),
          button("Collapse all", () => view.foldAll(false), { class: "small" }),
        ),
        work && h("small", "Drag a row onto a category, or press ", h("kbd", "m"), " on it."),
        undoable,
      ),
      pane,
    ),
  );

  const load = async () => {
    const id = chosenId;
    return { id, outlines, card: rows.get(id)?.type === "entry" ? await cardOf(id) : null };
  };
  // A large outline is slow to load, so choosing a row doesn't load it again.
  const reloadOutline = await page.watch(
    () => Promise.all([get(`${REST}/books/${book.id}/tree`), work?.lastChange(), get(`${APP}/disabled`)]),
    ([outline, last, disabled]) => {
      fill(undoable, last && `Undo takes back: ${last}`);
      rows = rowsOf(outline, new Set(disabled));
      outlines += 1;
      return reload();
    },
  );
  reload = await page.watch(load, async ({ id, card }) => {
    const row = /** @type {Row} */ (rows.get(id) ?? rows.get("book"));
    const current = () => rows.get(row.id) ?? row;
    view.show(row);
    fill(
      crumbs,
      pathTo(row)
        .slice(0, -1)
        .map((each) => button(each.label, () => choose(each), { class: "quiet small" })),
    );
    fill(title, row.label);
    if (card && row.id === id)
      return showEntry(
        body,
        card,
        [
          work && [
            button("Move", () => askWhere(current())),
            button("Summarise again", () => work.summarise(current())),
          ],
          linkButton("History", addressOf("entry", { id })),
        ],
        work?.bin,
      );
    const looks = {
      id: row.id,
      size: row.size,
      census: row.type === "book" && census(row),
      label: row.label,
      summary: row.node?.summary,
      stale: row.node?.stale,
      siblings: row.parent?.children.map((each) => each.type === "node" && each.id),
    };
    fillKeyed(
      body,
      [looks],
      () => row.id,
      () => h("div.stack", row.type === "node" ? nodePane(current, () => rows, askWhere, work) : overview(row, book, work)),
    );
  });
}

/** @param {Row} row @returns {Row[]} */
const categoriesUnder = (row) =>
  row.children.flatMap((child) => (child.type === "node" ? [child, ...categoriesUnder(child)] : []));

/** @param {Row} book Its last child is Unassigned. */
function census(book) {
  const categories = categoriesUnder(book);
  const makers = new Set(categories.map((row) => MADE[row.node.made_by]));
  return [
    entries(book.size ?? 0),
    count(categories.length, "category", "categories"),
    `${figure(book.children.at(-1)?.size ?? 0)} unassigned`,
    ...(makers.size ? [`made ${[...makers].join(" and ")}`] : []),
  ].join(" · ");
}

/** @param {Row} row @param {any} book @param {Work} [work] */
function overview(row, book, work) {
  if (row.type === "unassigned")
    return h(
      "p.muted",
      row.size
        ? `${entries(row.size)} that no category holds. They are recalled like any other.`
        : "Every entry has its category.",
    );
  const advice =
    row.children.length > 1
      ? "Choose a category or an entry."
      : "It has no categories yet. Build them, or make your own.";
  return [
    book.description && h("p.prose", { dir: "auto" }, book.description),
    h("p", census(row)),
    h("p.muted", work ? advice : "The book is read-only, so you can browse it but not change it."),
    work &&
      h(
        "div.row",
        button("New category", () => work.create(row), { icon: "add" }),
        row.children.length > 1 && button("Write the summaries again", () => work.summarise(row)),
      ),
  ];
}

/** @param {() => Row} row @param {() => Map<string, Row>} rows @param {(row: Row) => unknown} askWhere @param {Work} [work] */
function nodePane(row, rows, askWhere, work) {
  const { label, summary, stale, size } = row().node;
  if (!work) return [h("p.prose", { dir: "auto" }, summary), h("p.muted", entries(size))];
  // Read back, since a box respells line ends.
  const read = /** @type {Record<string, string>} */ ({ label, summary: summary.replaceAll("\r\n", "\n") });
  const save = async (/** @type {Record<string, string>} */ values) => {
    await work.change(
      row(),
      Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== read[name])),
      { label, summary },
    );
    release(fields);
  };
  const fields = guarded(
    form(
      save,
      field("Label", input("label", { value: label, required: true })),
      field(
        "Summary",
        textarea("summary", { value: summary }),
        stale
          ? "Its entries have changed since this was written."
          : "What a model reads to decide whether to look inside.",
      ),
      h(
        "div.row",
        submit("Save"),
        button("Summarise again", () => work.summarise(row())),
      ),
    ),
  );
  const parent = /** @type {Row} */ (row().parent);
  const place = parent.children.indexOf(row());
  const shift = (/** @type {string} */ name, /** @type {number} */ to) =>
    parent.children[to]?.type === "node" && button(name, () => work.move(row(), parent, to));
  return [
    fields,
    h("h3", "Arrange"),
    h(
      "div.row",
      button("New category", () => work.create(row()), { icon: "add" }),
      button("Move", () => askWhere(row())),
      shift("Earlier", place - 1),
      shift("Later", place + 1),
      button("Delete", () => work.delete(row(), rows()), { class: "danger" }),
    ),
    size > 0 && [
      h("h3", `Its ${entries(size)}`),
      h(
        "div.row.tight",
        FLAGS.map(([flag, ...labels]) =>
          labels.map((text, off) => button(text, () => work.flag(row(), { [flag]: !off }), { class: "small" })),
        ),
      ),
    ],
  ];
}
