// How each browser is started. All that it asks for goes to the SOCKS proxy at `proxyPort`.

import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createInterface } from "node:readline";
import { WebDriver } from "selenium-webdriver";
import { Executor, HttpClient } from "selenium-webdriver/http/index.js";
import { watchForErrors } from "./page";
import { findProgram, freePort, type Programs } from "./programs";

/** Talks to a driver that is running, so Selenium never looks for one to download. */
async function connect(programs: Programs, port: number, capabilities: object): Promise<WebDriver> {
  await programs.awaitPort(port);
  const executor = new Executor(new HttpClient(`http://127.0.0.1:${port}`));
  const timeouts = { pageLoad: 30_000, script: 30_000 };
  const driver = WebDriver.createSession(executor, { acceptInsecureCerts: true, timeouts, ...capabilities });
  await driver.getSession();
  return driver;
}

/** Beyond the updates and reports that geckodriver turns off by itself. */
const quietFirefox = {
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.allow_bypass": false,
  "network.proxy.failover_direct": false,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
};

async function firefox(programs: Programs, proxyPort: number): Promise<WebDriver> {
  const port = await freePort();
  programs.start("geckodriver", ["--port", String(port), "--websocket-port", "0"], {
    // Without it a release build ignores services.settings.server.
    MOZ_REMOTE_SETTINGS_DEVTOOLS: "1",
  });
  const driver = await connect(programs, port, {
    webSocketUrl: true,
    proxy: { proxyType: "manual", socksProxy: `127.0.0.1:${proxyPort}`, socksVersion: 5 },
    "moz:firefoxOptions": {
      binary: findProgram("firefox-esr", "firefox"),
      args: ["-headless"],
      prefs: quietFirefox,
    },
  });
  const bidi = await driver.getBidi();
  await bidi.send({ method: "script.addPreloadScript", params: { functionDeclaration: watchForErrors } });
  return driver;
}

/** WebKitGTK has no headless mode. A display for each browser also gives each its own focus and clipboard. */
async function startDisplay(programs: Programs): Promise<string> {
  const xvfb = programs.start("Xvfb", ["-displayfd", "1", "-screen", "0", "1600x1100x24", "-nolisten", "tcp"]);
  const [number] = await once(createInterface(xvfb.stdout), "line", { signal: AbortSignal.timeout(30_000) });
  return `:${number}`;
}

/** Debian keeps it off PATH, in a folder that is named for the architecture. */
function findMiniBrowser(): string {
  const found = readdirSync("/usr/lib")
    .map((folder) => `/usr/lib/${folder}/webkit2gtk-4.1/MiniBrowser`)
    .find(existsSync);
  if (!found) throw new Error("WebKit's MiniBrowser is missing; on Debian, install webkit2gtk-driver");
  return found;
}

/** Its driver runs no script before a page's own, so errors are seen only from the first look at a page on. */
async function webkit(programs: Programs, proxyPort: number): Promise<WebDriver> {
  const DISPLAY = await startDisplay(programs);
  const port = await freePort();
  programs.start("WebKitWebDriver", [`--port=${port}`], {
    DISPLAY,
    // GTK would start a session bus, which outlives the browser.
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    NO_AT_BRIDGE: "1",
  });
  return connect(programs, port, {
    "webkitgtk:browserOptions": {
      binary: findMiniBrowser(),
      args: ["--automation", `--proxy=socks5://127.0.0.1:${proxyPort}`],
    },
  });
}

export const engines = { firefox, webkit };
