// The pages that the rail lists, with the key that follows `g` to reach each.

/** @type {Record<string, {page: import("../parts/icons.js").Icon, label: string, key: string}[]>} */
export const DESTINATIONS = {
  Play: [
    { page: "feed", label: "Feed", key: "f" },
    { page: "story", label: "Story", key: "s" },
  ],
  "The world": [
    { page: "codex", label: "Codex", key: "c" },
    { page: "inbox", label: "Inbox", key: "i" },
    { page: "books", label: "Books and vaults", key: "b" },
    { page: "files", label: "Import and export", key: "e" },
  ],
  "Set-up": [
    { page: "connect", label: "Connect", key: "o" },
    { page: "settings", label: "Settings", key: "," },
  ],
  Tools: [
    { page: "playground", label: "Playground", key: "p" },
    { page: "tree", label: "Tree", key: "t" },
    { page: "map", label: "Map", key: "m" },
    { page: "doctor", label: "Doctor", key: "d" },
    { page: "connections", label: "Connections", key: "n" },
    { page: "wire", label: "Wire", key: "w" },
  ],
};

/** Few need these, so their group stays folded until one of them is open. */
export const FOLDED = "Tools";
