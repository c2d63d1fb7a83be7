// Starts the shell around the pages, and shows the page that the address names.

import { startLive } from "./core/live.js";
import { startRouter } from "./core/router.js";
import { acceptDrops } from "./shell/dropping.js";
import { drawRail } from "./shell/rail.js";
import { listenForShortcuts } from "./shell/shortcuts.js";
import { tellOfVaults } from "./shell/vault-news.js";
import { offerTools } from "./shell/webmcp.js";

drawRail();
startRouter();
startLive();
acceptDrops();
listenForShortcuts();
offerTools();
tellOfVaults();
