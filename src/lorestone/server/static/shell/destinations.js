// The pages that the rail lists, with the key that follows `g` to reach each.

/** @type {Record<string, {page: import("../parts/icons.js").Icon, label: string, key: string}[]>} */
export const DESTINATIONS = {
  World: [
    { page: "codex", label: "Codex", key: "c" },
    { page: "tree", label: "Tree", key: "t" },
    { page: "map", label: "Map", key: "m" },
    { page: "inbox", label: "Inbox", key: "i" },
  ],
  Play: [
    { page: "story", label: "Story", key: "s" },
    { page: "feed", label: "Feed", key: "f" },
    { page: "playground", label: "Playground", key: "p" },
    { page: "connect", label: "Connect", key: "o" },
  ],
  Keep: [
    { page: "books", label: "Books and vaults", key: "b" },
    { page: "files", label: "Import and export", key: "e" },
    { page: "connections", label: "Connections", key: "n" },
    { page: "settings", label: "Settings", key: "," },
    { page: "doctor", label: "Doctor", key: "d" },
    { page: "wire", label: "Wire", key: "w" },
  ],
};
