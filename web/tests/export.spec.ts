import { appendFileSync, cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, phone } from "./harness";
import {
  expectAccessible,
  type Host,
  lockstep,
  lockstepWithoutRaceDetector,
  socketsOf,
  step,
  test,
  write,
} from "./sites";

/** Exports under a sub-path, and gives the site's address. */
async function exported(host: Host, name: string, ...paths: string[]): Promise<string> {
  await lockstep("export", ...paths, "--out", join(host.folder, "some/where", name));
  return `${host.origin}/some/where/${name}/`;
}

/** Follows every address in every page and in its data, and gives the pages that it came to. */
async function crawl(page: Page, site: string): Promise<string[]> {
  await page.goto(site);
  const { faults, pages } = await page.evaluate(async (site) => {
    const parse = (html: string) => new DOMParser().parseFromString(html, "text/html");
    const addressesIn = (doc: Document): string[] => [
      ...["href", "src", "action", "data-url"].flatMap((name) =>
        [...doc.querySelectorAll(`[${name}]`)].map((element) => element.getAttribute(name) ?? ""),
      ),
      ...[...doc.querySelectorAll('script[type="application/json"]')].flatMap((script) => {
        const found: string[] = [];
        JSON.parse(script.textContent, (key, value) => {
          // The index of the search has the word "url" as a key too, with a number.
          if (key === "url" && typeof value === "string") found.push(value);
          else if (typeof value === "string" && value.includes("<a ")) found.push(...addressesIn(parse(value)));
          return value;
        });
        return found;
      }),
    ];
    const faults: string[] = [];
    const docs = new Map<string, Document | undefined>();
    const links = new Set([`${site}index.html`]);
    for (const link of links) {
      const [url = "", anchor] = link.split("#");
      if (!docs.has(url)) {
        const response = await fetch(url);
        if (!response.ok || !url.startsWith(site)) faults.push(link);
        const doc = url.endsWith(".html") ? parse(await response.text()) : undefined;
        docs.set(url, doc);
        if (doc?.querySelector("nav a:not([href]), footer a:not([href]), .ways a:not([href])"))
          faults.push(`${url} has a stump`);
        for (const address of doc ? addressesIn(doc) : []) {
          if (new URL(address, url).origin === location.origin) links.add(new URL(address, url).href);
        }
      }
      if (anchor && !docs.get(url)?.getElementById(decodeURIComponent(anchor))) faults.push(link);
    }
    return { faults, pages: [...docs.keys()].filter((url) => url.endsWith(".html")) };
  }, site);
  expect(faults).toEqual([]);
  return pages.map((url) => decodeURIComponent(url.slice(site.length))).sort();
}

function pagesOf(host: Host, name: string): string[] {
  const names = readdirSync(join(host.folder, "some/where", name), { recursive: true, encoding: "utf8" });
  return names.filter((file) => file.endsWith(".html")).sort();
}

test("an exported folder plays from a sub-path, with no server", async ({ page, learner, host }) => {
  const folder = join(host.folder, "own");
  for (const name of ["lock.md", "deadlock.md"])
    cpSync(join(import.meta.dirname, "fixtures", name), join(folder, name));
  cpSync(join(import.meta.dirname, "author-docs"), join(folder, "odd: 50% #1"), { recursive: true });
  cpSync(join(import.meta.dirname, "../../scenarios/challenges/lost-update.md"), join(folder, "challenge.md"));
  write(join(folder, "future.md"), "---\nlockstep: {requires: 99}\n---\n```lockstep\nA> SELECT 1;\n```\n");
  const site = await exported(host, "own", folder);
  const sockets = socketsOf(page);
  expect(await crawl(page, site)).toEqual(pagesOf(host, "own"));

  await page.getByRole("link", { name: "One worker at a time" }).last().click();
  await expect(page.locator(".status")).toContainText("Recorded on PostgreSQL");
  await expect(page.locator("#verdict")).toContainText("Verified against PostgreSQL");
  await learner.step(2);
  await page.getByLabel("False").check();
  await learner.step();
  await expect(page.getByText("You were right")).toBeVisible();
  await learner.step(3);
  await expect(page.getByRole("textbox")).toHaveCount(0);
  await expectAccessible(page);
  await page.getByRole("link", { name: "a deadlock" }).click();
  await expect(page).toHaveURL(`${site}s/deadlock.html`);

  await page.goto(`${site}s/challenge.html`);
  await expect(page.getByText("The worker, run by")).toBeVisible();
  await expect(page.locator("script")).toHaveCount(0);
  await page.goto(`${site}s/future.html`);
  await expect(page.locator("#verdict")).toContainText("Not verified");
  expect(sockets).toEqual([]);
});

test("the built-in course exports whole, with no dead link", async ({ page, learner, host }) => {
  test.setTimeout(20 * 60_000);
  await lockstepWithoutRaceDetector("export", "--out", join(host.folder, "some/where/course"));
  const site = `${host.origin}/some/where/course/`;
  const sockets = socketsOf(page);
  const pages = await crawl(page, site);
  expect(pages).toEqual(pagesOf(host, "course"));
  expect(pages).toEqual(expect.arrayContaining(["learn/advisory.html", "s/advisory/tour.html", "keys.html"]));

  await step(page.locator("lockstep-player"), 2);
  await expect(page.getByText(/type (your own SQL|SQL of your own)/i)).toHaveCount(0);
  await expectAccessible(page);
  await page.setViewportSize(phone);
  await expectAccessible(page);
  await page.getByRole("link", { name: "Start the course" }).click();
  await page.locator(".scenario-card").first().click();
  await expect(page.locator(".status")).toContainText("Recorded");
  await learner.step();

  await page.goto(`${site}search.html`);
  for (const [query, first] of Object.entries({
    "cron job running twice": /symptoms/,
    "migration stuck": /a-migration-is-stuck/,
    "ERROR: could not serialize access due to concurrent update": /sqlstate\/40001/,
  })) {
    await page.getByRole("searchbox").fill(query);
    await expect(page.locator(".hits a").first()).toHaveAttribute("href", first);
  }
  expect(sockets).toEqual([]);
});

test("an export plays a scenario's pauses, and offers no slow motion", async ({ page, host, learner }) => {
  const site = await exported(host, "pauses", join(import.meta.dirname, "fixtures/pauses/written.md"));
  await learner.open(`${site}s/written.html`, 2);
  await expect(learner.row(2)).toContainText("Paused has written to report, not yet committed");
  await expect(learner.head("A")).toContainText("Paused");
  await learner.step();
  await expect(page.locator(".pause-bar")).toHaveCount(0);
  await expect(learner.button("Run in slow motion")).toHaveCount(0);
  await learner.step();
  await expect(page.locator(".answer")).toContainText("A second row");
  await page.getByRole("link", { name: "Transcript" }).click();
  await expect(page.getByRole("main")).toContainText("-- A pauses: about to write a row of report");
});

test.describe("an exported course", () => {
  let site = "";
  test.beforeAll(async ({ host }) => {
    const folder = join(host.folder, "team");
    cpSync(join(import.meta.dirname, "team-course"), folder, { recursive: true });
    cpSync(join(import.meta.dirname, "fixtures/orders/counter.md"), join(folder, "runs/counter.md"));
    write(join(folder, "runs/future.md"), "---\nlockstep: {requires: 99}\n---\n```lockstep\nA> SELECT 1;\n```\n");
    const square = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"/>';
    for (const name of ["art/the plan #1.svg", "art/story.svg", "art/unused.svg", ".private/key.svg", "../outside.svg"])
      write(join(folder, name), square);
    symlinkSync("../../outside.svg", join(folder, "art/link.svg"));
    appendFileSync(join(folder, "runs/take.md"), "\n![In a story](../art/story.svg)\n");
    appendFileSync(
      join(folder, "locks/giving-up.md"),
      `\n[Count](../runs/counter.md)\n\n[Later](../runs/future.md)\n\n![The plan](../art/the%20plan%20%231.svg)
![Hidden](../.private/key.svg) ![Outside](../../outside.svg) ![Linked](../art/link.svg) ![Gone](gone.png)
The <b>dashboard</b> shows [an error](../sqlstate/55P03.md).\n`,
    );
    write(join(folder, "sqlstate/55P03.md"), "# Not now\n\n```text\ncould not obtain lock on row\n```\n");
    site = await exported(host, "team", folder);
  });

  test("can be finished, and says what it leaves out", async ({ page, learner }) => {
    for (const [name, steps] of Object.entries({ take: 1, try: 2 })) {
      await learner.open(`${site}s/runs/${name}.html`, steps);
      await expect(page.getByText("Lesson finished")).toBeVisible();
    }
    await page.goto(site);
    await expect(page.locator(".syllabus > header")).toContainText("2 of 3 finished");
    await learner.open(`${site}s/runs/timeout.html`, 4);
    await expect(page.getByText("Lesson finished")).toBeVisible();
    await page.goto(site);
    await expect(page.locator(".syllabus > header .tally")).toHaveText("Finished");
    await expect(page.locator("#begin")).toHaveText("Start the course");
    await page.goto(`${site}s/runs/counter.html`);
    await expect(page.getByRole("note")).toContainText("lockstep serve counter.md");
  });

  test("has the images that its pages show, and no others", async ({ page, learner, host }) => {
    expect(await crawl(page, site)).toEqual(pagesOf(host, "team"));
    const copied = readdirSync(join(host.folder, "some/where/team/images"), { recursive: true });
    expect(copied.sort()).toEqual(["art", "art/story.svg", "art/the plan #1.svg"]);
    await page.goto(`${site}learn/locks/giving-up.html`);
    await expect(page.locator(".prose img")).toHaveCount(1);
    await expect(page.getByRole("img", { name: "The plan" })).toHaveJSProperty("naturalWidth", 20);
    await learner.open(`${site}s/runs/take.html`, 1);
    await expect(page.getByRole("img", { name: "In a story" })).toHaveJSProperty("naturalWidth", 20);
  });

  test("is searched with no server", async ({ page }) => {
    await page.goto(`${site}learn/locks/turns.html`);
    await page.getByRole("link", { name: "Search" }).click();
    const [input, status, hits] = [page.getByRole("searchbox"), page.getByRole("status"), page.locator(".hits > li")];
    for (const [query, first, said] of [
      ["try_advisory", /Try a key|Symptoms/, "2 results."],
      ["blocked", /Time out|Symptoms/, "results."],
      ["dashb", /Giving up.*The <b>dashboard<\/b> shows/, "1 result."],
      ["dashboarf", /Giving up/, "Read “dashboarf” as “dashboard”."],
      ["dashboard zebra", /Without “zebra”/, "Nothing has all of these words"],
      ['ERROR:  could not obtain lock on row in relation "t"', /Not now/, "This looks like SQLSTATE 55P03."],
      ["how do second workers", /Taking turns › The second worker(?!.*Without)/, "result"],
    ] as const) {
      await input.fill(query);
      await expect(status, query).toContainText(said);
      await expect(hits.first(), query).toContainText(first);
    }
    await expectAccessible(page);
    await input.press("Enter");
    await hits.first().getByRole("link").click();
    await expect(page).toHaveURL(`${site}learn/locks/turns.html#the-second-worker`);
    await page.goBack();
    await expect(hits.first()).toContainText("The second worker");

    for (const query of ["zebra", "__proto__ constructor", "(*["]) {
      await page.goto(`${site}search.html?${new URLSearchParams({ q: query })}`);
      await expect(status).toHaveText("Nothing was found.");
      await expect(page.getByText("Chasing a problem?")).toBeVisible();
    }
  });
});
