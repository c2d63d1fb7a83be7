// The modes of recall, in plain words.

export const MODES = [
  {
    mode: "auto",
    name: "By meaning",
    calls: "no calls",
    about: "Names, keys, words and meaning, weighed on this machine. Right for most stories.",
  },
  {
    mode: "keywords",
    name: "By keys alone",
    calls: "no calls",
    about: "SillyTavern's World Info rules, exactly as the book's author tuned them.",
  },
  {
    mode: "two-stage",
    name: "A model has the last word",
    calls: "1 call",
    about: "A second model picks from the best of what meaning found.",
  },
  {
    mode: "ai-only",
    name: "A model reads the list",
    calls: "1 or 2 calls",
    about: "A second model picks from a line about every entry.",
  },
  {
    mode: "collapsed",
    name: "A model reads the tree",
    calls: "1 or 2 calls",
    about: "It picks categories from the outline, then entries from those.",
  },
  {
    mode: "traversal",
    name: "A model explores",
    calls: "several calls",
    about: "It walks the tree and searches, step by step. Thorough, and slowest.",
  },
];

/** @param {string} mode */
export const needsModel = (mode) => !["auto", "keywords"].includes(mode);
