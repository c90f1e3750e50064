import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

function find(names: string[]): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM || candidates.find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH; install it (apt-get install chromium) or set CHROMIUM");
  return found;
}

const wholeBrowsers = ["chromium", "chromium-browser"];

export const wholeChromium = find(wholeBrowsers);

/** The shell is the same engine without a window's toolbar and menus, which cost a second for each visitor. */
export const lightestChromium = find(["chromium-headless-shell", ...wholeBrowsers]);
