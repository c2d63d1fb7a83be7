// A book's tree as a list of rows that fold, take the arrow keys, and can be dragged.

import { fill, h } from "../core/dom.js";
import { figure } from "../core/words.js";
import { icon } from "./icons.js";

/**
 * @typedef {object} Row
 * @property {string} id
 * @property {"book" | "node" | "unassigned" | "entry" | "more"} type
 * @property {string} label
 * @property {Row | null} parent
 * @property {Row[]} children
 * @property {any} [node]
 * @property {number} [size]
 * @property {boolean} [off] It is disabled, or all that it holds is.
 */

const SHOWN_AT_FIRST = 100;

/** Every row of an outline by id, each before its children. @param {any} outline @param {Set<string>} disabled */
export function rowsOf(outline, disabled) {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  /** @param {Row | null} parent @param {Omit<Row, "parent" | "children">} fields */
  const add = (parent, fields) => {
    /** @type {Row} */
    const row = { ...fields, parent, children: [] };
    rows.set(row.id, row);
    parent?.children.push(row);
    return row;
  };
  const addEntries = (/** @type {Row} */ parent, /** @type {any[]} */ some) =>
    some.forEach(({ id, title }) => add(parent, { id, type: "entry", label: title, off: disabled.has(id) }));
  const addNode = (/** @type {Row} */ parent, /** @type {any} */ node) => {
    const row = add(parent, { id: node.id, type: "node", label: node.label, size: node.size, node });
    node.children.forEach((/** @type {any} */ child) => addNode(row, child));
    addEntries(row, node.entries);
    row.off = node.size > 0 && row.children.every((child) => child.off || child.size === 0);
  };
  const book = add(null, { id: "book", type: "book", label: outline.book });
  outline.nodes.forEach((/** @type {any} */ node) => addNode(book, node));
  addEntries(
    add(book, { id: "unassigned", type: "unassigned", label: "Unassigned", size: outline.unassigned.length }),
    outline.unassigned,
  );
  book.size = book.children.reduce((sum, child) => sum + (child.size ?? 0), 0);
  return rows;
}

/** From the book down to the row. @param {Row} row @returns {Row[]} */
export const pathTo = (row) => (row.parent ? [...pathTo(row.parent), row] : [row]);

/** @param {Row} row @param {Row} target */
export const canMove = (row, target) =>
  target !== row.parent &&
  (row.type === "entry"
    ? ["node", "unassigned"].includes(target.type)
    : row.type === "node" && ["node", "book"].includes(target.type) && !pathTo(target).includes(row));

/**
 * @param {{choose: (row: Row) => unknown, move?: (row: Row, target: Row) => unknown, askWhere?: (row: Row) => unknown}} acts
 * Without `move`, it is only for browsing.
 */
export function outlineView({ choose, move, askWhere }) {
  const element = h("div.outline", { role: "tree", "aria-label": "Categories and entries" });
  const open = new Set(["book"]);
  /** @type {Map<string, number>} */
  const lengths = new Map();
  /** @type {{root?: Row, chosen?: Row, filter: string, dragged?: Row}} */
  const state = { filter: "" };

  /** @param {Row} row @returns {boolean} */
  const matches = (row) => row.label.toLowerCase().includes(state.filter) || row.children.some(matches);
  const isOpen = (/** @type {Row} */ row) => Boolean(state.filter) || open.has(row.id);
  /** @param {Row} row @returns {Row[]} */
  const visible = (row) => {
    const children = isOpen(row) ? row.children.filter(matches) : [];
    const length = lengths.get(row.id) ?? SHOWN_AT_FIRST;
    const shown = children.filter((child, place) => place < length || child.type !== "entry" || child === state.chosen);
    const left = children.length - shown.length;
    /** @type {Row[]} */
    const more = left
      ? [{ id: `more:${row.id}`, type: "more", label: `${figure(left)} more…`, parent: row, children: [] }]
      : [];
    return [row, ...shown.flatMap(visible), ...more];
  };
  const fold = (/** @type {Row} */ row, opened = !open.has(row.id)) => {
    if (opened) open.add(row.id);
    else open.delete(row.id);
    draw();
  };
  const activate = (/** @type {Row} */ row) => {
    if (row.type !== "more" || !row.parent) return choose(row);
    lengths.set(row.parent.id, (lengths.get(row.parent.id) ?? SHOWN_AT_FIRST) * 3);
    draw();
  };
  const focus = (/** @type {Row | null | undefined} */ row) =>
    row && element.querySelector(`[data-key="${CSS.escape(row.id)}"]`)?.focus();

  /** @param {Row} row @param {number} place @param {Row[]} shown */
  const drawRow = (row, place, shown) => {
    const movable = Boolean(move) && ["node", "entry"].includes(row.type);
    const folds = row.children.length > 0;
    /** @type {Record<string, () => unknown>} */
    const keys = {
      ArrowDown: () => focus(shown[place + 1]),
      ArrowUp: () => focus(shown[place - 1]),
      ArrowRight: () => folds && (isOpen(row) ? focus(shown[place + 1]) : fold(row, true)),
      ArrowLeft: () => (folds && open.has(row.id) ? fold(row, false) : focus(row.parent)),
      Home: () => focus(shown[0]),
      End: () => focus(shown.at(-1)),
      Enter: () => activate(row),
      " ": () => activate(row),
      m: () => movable && askWhere?.(row),
    };
    const takes = () => state.dragged && canMove(state.dragged, row);
    const line = h(
      "div.line",
      {
        role: "treeitem",
        "data-key": row.id,
        "data-type": row.type,
        "aria-label": row.label,
        "aria-description": row.off ? "disabled" : null,
        "data-off": row.off,
        "--depth": pathTo(row).length - 1,
        "aria-level": pathTo(row).length,
        "aria-expanded": folds ? isOpen(row) : null,
        "aria-selected": row === state.chosen,
        draggable: String(movable),
        tabindex: row === (shown.find((each) => each === state.chosen) ?? shown[0]) ? 0 : -1,
        onclick: (/** @type {any} */ event) => (event.target.closest(".twist") && folds ? fold(row) : activate(row)),
        onkeydown(/** @type {KeyboardEvent} */ event) {
          if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
          event.preventDefault();
          keys[event.key]();
        },
        ondragstart(/** @type {DragEvent} */ event) {
          state.dragged = row;
          event.dataTransfer?.setData("text/plain", row.label);
        },
        ondragend: () => (state.dragged = undefined),
        ondragover: (/** @type {DragEvent} */ event) =>
          takes() && (event.preventDefault(), line.classList.add("target")),
        ondragleave: () => line.classList.remove("target"),
        ondrop(/** @type {DragEvent} */ event) {
          line.classList.remove("target");
          if (!state.dragged || !takes()) return;
          event.preventDefault();
          move?.(state.dragged, row);
        },
      },
      h("span.twist", folds && icon(isOpen(row) ? "down" : "next")),
      h("span.label", { dir: "auto" }, row.label),
      row.off && h("span.badge", "disabled"),
      row.size !== undefined && h("small", figure(row.size)),
    );
    return line;
  };
  const draw = () => state.root && fill(element, visible(state.root).map(drawRow));

  return {
    element,
    /** @param {Row} chosen It is brought into view. */
    show(chosen) {
      const path = pathTo(chosen);
      const moved = chosen.id !== state.chosen?.id || chosen.parent?.id !== state.chosen?.parent?.id;
      if (moved) path.forEach((row) => open.add(row.id));
      Object.assign(state, { root: path[0], chosen });
      draw();
    },
    /** Unfolds the way to a row, and gives it the focus. @param {Row} row */
    reveal(row) {
      for (const above of pathTo(row).slice(0, -1)) open.add(above.id);
      draw();
      focus(row);
    },
    /** @param {boolean} opened The book's own row stays open. */
    foldAll(opened) {
      /** @param {Row} row */
      const openUnder = (row) => row.children.length > 0 && (open.add(row.id), row.children.forEach(openUnder));
      open.clear();
      open.add("book");
      if (opened && state.root) openUnder(state.root);
      draw();
    },
    /** @param {string} text */
    filter(text) {
      state.filter = text.trim().toLowerCase();
      draw();
    },
  };
}
