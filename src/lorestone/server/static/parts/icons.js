// Line icons on a grid of 24.

import { h } from "../core/dom.js";

const PATHS = {
  codex: "M12 6c-2-1.5-5-2-9-2v14c4 0 7 .5 9 2 2-1.5 5-2 9-2V4c-4 0-7 .5-9 2zv14",
  tree: "M4 4h7v4H4zM13 10h7v4h-7zM13 17h7v4h-7zM7 8v11h6M7 12h6",
  map: "M9 12a3 3 0 1 0 6 0 3 3 0 0 0-6 0M3 5a2 2 0 1 0 4 0 2 2 0 0 0-4 0M17 6a2 2 0 1 0 4 0 2 2 0 0 0-4 0M14 20a2 2 0 1 0 4 0 2 2 0 0 0-4 0M6.5 6.5 10 10M14.3 10l3.2-2.7M13.3 14.7l1.8 3.5",
  story: "M7 3v18M5 7a2 2 0 1 0 4 0 2 2 0 0 0-4 0M5 17a2 2 0 1 0 4 0 2 2 0 0 0-4 0M13 7h8M13 17h6",
  feed: "M2 12h4l3-8 5 16 3-8h5",
  playground: "M9 3h6M10 3v6L4 19q0 2 2 2h12q2 0 2-2L14 9V3M7 15h10",
  inbox: "M3 13 6 5h12l3 8v6H3zh5l1 3h6l1-3h5",
  connect: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  books: "M4 4h4v16H4zM8 7h4v13H8zM14 6l4-1 3 14-4 1z",
  files: "M8 20V6L4 10m4-4 4 4M16 4v14l-4-4m4 4 4-4",
  connections: "M7 7h10v10H7zM10 3v4M14 3v4M10 17v4M14 17v4M3 10h4M3 14h4M17 10h4M17 14h4",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M13 7a2 2 0 1 0 4 0 2 2 0 0 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
  doctor: "M9 4h6v5h5v6h-5v5H9v-5H4V9h5z",
  wire: "m8 7-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  scribe: "M4 21C7 10 12 4 21 3c-1 8-5 13-13 13M11 11h6",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 0 0-13 0M15.5 15.5 21 21",
  add: "M12 5v14M5 12h14",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  undo: "M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  close: "M6 6l12 12M18 6 6 18",
  check: "m5 13 4 4L19 7",
  menu: "M4 7h16M4 12h16M4 17h16",
  down: "m7 10 5 5 5-5",
  next: "m10 7 5 5-5 5",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5z",
  keyboard: "M3 6h18v12H3zM7 10h.01M11 10h.01M15 10h2M8 14h8",
  warning: "M12 4 2 20h20zM12 10v4M12 17v.01",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: PATHS[name] }));
