import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Page } from "@playwright/test";
import { violationsOn } from "./axe";
import { test as base, expect, phone, serve } from "./harness";

/** An author's folder, which starts empty, and its server. */
interface Folder {
  url: string;
  path(name: string): string;
  save(name: string, text: string): void;
  /** Goes to a page once the server has it. */
  open(address: string, text: string): Promise<void>;
}

const test = base.extend<{ folder: Folder }>({
  folder: async ({ page }, use) => {
    const dir = mkdtempSync(join(tmpdir(), "lockstep-author-"));
    const path = (name: string) => join(dir, name);
    await serve([dir, "--watch"], async (url) => {
      await use({
        url,
        path,
        save(name, text) {
          mkdirSync(dirname(path(name)), { recursive: true });
          writeFileSync(path(".saving"), text);
          renameSync(path(".saving"), path(name));
        },
        async open(address, text) {
          await expect.poll(async () => (await page.request.get(url + address)).text()).toContain(text);
          await page.goto(url + address);
        },
      });
      await page.close();
    });
    rmSync(dir, { recursive: true });
  },
});

const scenario = (title: string, steps = "A> SELECT 1;\nA> SELECT 2;") =>
  `# ${title}\n\n\`\`\`sql lockstep\n${steps}\n\`\`\`\n`;
const unclosed = "# Broken\n\nSome <b>prose</b>.\n\n```sql lockstep\nA> SELECT 1;\n";
const wrong = scenario("Wrong", "A> SELECT 1 + 1 AS sum;\n sum\n-----\n   3\n(1 row)");
const square = (size: number) => `<svg xmlns="http://www.w3.org/2000/svg" width="${size}" height="${size}"/>`;
const faults = (page: Page) => page.getByRole("complementary", { name: "Faults" });
const title = (page: Page) => page.getByRole("heading", { level: 1 });

test("from an empty folder to a file that breaks, is mended and goes away", async ({ page, folder }) => {
  await page.goto(folder.url);
  folder.save("no-such-page.md", await page.locator("main pre").innerText());
  await page.getByRole("link", { name: "Start: Two workers" }).click();
  await expect(page.locator("#verdict")).toContainText("Verified");

  folder.save("no-such-page.md", unclosed);
  await expect(page.getByRole("main")).toContainText("no-such-page.md:5:");
  await expect(page.locator(".is-faulty")).toHaveText("```sql lockstep");
  await expect(page.locator(".excerpt")).toContainText("Some <b>prose</b>.");
  folder.save("no-such-page.md", scenario("Mended"));
  await expect(title(page)).toHaveText("Mended");

  rmSync(folder.path("no-such-page.md"));
  await expect(title(page)).toHaveText("No such page");
  folder.save("no-such-page.md", scenario("Back"));
  await expect(title(page)).toHaveText("Back");
});

test("a scenario that does not verify shows its line and diff, until it is updated", async ({ page, folder }) => {
  folder.save("sum.md", scenario("Sound"));
  await folder.open("/s/sum", "Sound");
  folder.save("sum.md", wrong);
  await expect(faults(page).getByText("sum.md:4:")).toBeVisible();
  await expect(page.locator(".only-written")).toHaveText(/^-\s+3$/);
  await expect(page.locator(".only-happened")).toHaveText(/^\+\s+2$/);
  execFileSync(process.env.LOCKSTEP_BIN ?? "", ["verify", "--update", folder.path("sum.md")]);
  await expect(page.locator("#verdict")).toContainText("Verified");
  await expect(faults(page)).toBeEmpty();
});

test("other files' faults and a new image show without ending a run", async ({ page, learner, folder }) => {
  folder.save("art/plan.svg", square(20));
  folder.save("own.md", `![The plan](art/plan.svg)\n\n${scenario("Own")}`);
  await folder.open("/s/own", "The plan");
  await learner.step();
  await learner.input("A").fill("SELECT 'not sent yet'");
  const image = page.getByRole("img", { name: "The plan" });
  await expect(image).toHaveJSProperty("naturalWidth", 20);

  folder.save("art/plan.svg", square(40));
  await expect(image).toHaveJSProperty("naturalWidth", 40);
  folder.save("README.md", "# Course\n\n1. [Own](own.md)\n2. [Gone](gone.md)");
  folder.save("agendas/class.md", "# Class\n\n## Start (5 min)\n\nWatch: [Own](../own.md)");
  folder.save("wrong.md", wrong);
  await faults(page).getByText("3 faults in other files").click();
  await expect(faults(page)).toContainText("README.md:4: the link to gone.md leads nowhere");
  await expect(faults(page)).toContainText('agendas/class.md:5: unknown mode "Watch"');
  rmSync(folder.path("wrong.md"));
  await expect(faults(page).locator("summary")).toHaveText("2 faults in other files");
  await expect(faults(page).getByText("README.md:4:")).toBeVisible();
  await faults(page).locator("summary").click();

  await expect(learner.input("A")).toHaveValue("SELECT 'not sent yet'");
  await learner.settle(1);
  await learner.step();
});

test("a missing image and a dead anchor are listed until they are mended", async ({ page, folder }) => {
  folder.save("own.md", `![The plan](plan.svg) See [why](#why).\n\n${scenario("Own")}`);
  await folder.open("/", "Own");
  await expect(faults(page)).toContainText("own.md:1: the image plan.svg is not shown: there is no such file");
  await expect(faults(page)).toContainText("own.md:1: the link to #why leads nowhere");
  folder.save("plan.svg", square(20));
  await expect(faults(page).locator("summary")).toHaveText("1 fault in other files");
  folder.save("own.md", `See [why](#why).\n\n${scenario("Own")}\n## Why\n`);
  await expect(faults(page)).toBeHidden();
});

test("the home page keeps its run, and the playground is left alone", async ({ page, folder }) => {
  folder.save("demo.md", scenario("Demo"));
  folder.save("README.md", "# Before\n\n1. [Demo](demo.md)");
  await folder.open("/", "Before");
  await page.getByRole("button", { name: "Run it" }).click();
  await expect(page.locator(".timeline > li")).toHaveCount(2);
  folder.save("README.md", "# After\n\n1. [Demo](demo.md)");
  const reload = page.getByRole("button", { name: "Reload to see the changes" });
  await expect(reload).toBeVisible();
  await expect(page.locator(".timeline > li")).toHaveCount(2);
  await reload.click();
  await expect(title(page)).toHaveText("After");
  expect(await (await page.request.get(`${folder.url}/play`)).text()).not.toContain("preview.js");
});

test("more tabs than a browser has connections all follow a save", async ({ context, folder }) => {
  folder.save("own.md", scenario("Before"));
  await folder.open("/transcript/own", "Before");
  for (let tabs = 1; tabs < 8; tabs++) await (await context.newPage()).goto(`${folder.url}/transcript/own`);
  folder.save("own.md", scenario("After"));
  for (const tab of context.pages()) await expect(title(tab)).toHaveText("After");
});

test("faults pass axe, and fit a narrow screen", async ({ page, folder }) => {
  folder.save("broken.md", unclosed);
  folder.save("wrong.md", wrong);
  for (const [address, text] of Object.entries({ "/s/wrong": "wrong.md:4:", "/s/broken": "1 fault in other files" })) {
    await folder.open(address, text);
    for (const colorScheme of ["light", "dark"] as const) {
      for (const viewport of [{ width: 1440, height: 900 }, phone]) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize(viewport);
        expect.soft(await violationsOn(page), address).toEqual([]);
      }
    }
    await page.setViewportSize({ width: 320, height: 640 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  }
});
