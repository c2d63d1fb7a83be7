/** The extension's settings, which SillyTavern stores. */

const DEFAULTS = {
  enabled: true,
  address: "http://127.0.0.1:7373",
  token: "",
  /** @type {Record<string, string>} The campaign of each character or group. */
  campaigns: {},
  /** @type {"server" | "before" | "after" | "chat" | "manager"} */
  placement: "server",
  depth: 1,
  role: "system",
  scannable: false,
  gems: true,
  warnings: true,
};

export const tavern = () => SillyTavern.getContext();

/** @returns {typeof DEFAULTS} */
export function settings() {
  const all = tavern().extensionSettings;
  return (all.lorestone = { ...DEFAULTS, ...all.lorestone });
}

/** @param {Partial<typeof DEFAULTS>} changes */
export function change(changes) {
  Object.assign(settings(), changes);
  tavern().saveSettingsDebounced();
}

function company() {
  const { groupId, characters, characterId } = tavern();
  return groupId ?? characters[characterId]?.avatar ?? "";
}

/** Empty leaves the choice to the server. */
export const campaign = () => settings().campaigns[company()] ?? "";

/** @param {string} name */
export const chooseCampaign = (name) => change({ campaigns: { ...settings().campaigns, [company()]: name } });
