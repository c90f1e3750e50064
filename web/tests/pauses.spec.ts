import type { Page } from "@playwright/test";
import { violationsOn } from "./axe";
import { expect, phone } from "./harness";
import type { Learner } from "./learner";
import { block, test, verify } from "./player";
import { checked, finished, searched } from "./searches";

const slow = "/s/pauses/slow";
const varied = "/s/pauses/varied";
const guarded = "INSERT INTO charge SELECT :amount WHERE NOT EXISTS (SELECT FROM charge);";
const locked = (sql: string) => `BEGIN;\nSELECT pg_advisory_xact_lock(1);\n${sql}\nCOMMIT;`;

const offScript = (page: Page) => page.getByText("Off script");
const said = (page: Page) => page.locator(".stage > [role=status]");

async function press(learner: Learner, name: string | RegExp): Promise<void> {
  const rows = await learner.rows.count();
  await learner.button(name).click();
  await learner.settle(rows + 1);
}

test("written pauses play, on script, and a prediction can ask about their end", async ({ page, learner }) => {
  await learner.open("/s/pauses/written");
  await expect(learner.button("Run in slow motion")).toHaveCount(0);
  await learner.step();
  await expect(learner.row(1)).toContainText("Paused about to write a row of report");
  await expect(learner.head("A")).toContainText("Paused");
  await expect(said(page)).toHaveText("Step 1. A: paused, about to write a row of report.");
  await expect(page.locator(".now .rail.paused")).toHaveCount(1);
  await expect(page.locator(".is-waiting, .rail.waits, .clock")).toHaveCount(0);
  await learner.step(2);
  await expect(learner.row(2)).toContainText("Step 1 goes onPaused has written to report, not yet committed");
  await page.getByRole("radio", { name: "A second row" }).check();
  // It does what the lesson's next step does, so it is that step.
  await press(learner, "Finish in session A");
  await expect(page.locator(".answer")).toContainText("You were right");
  await expect(learner.story).toContainText("There are two reports.");
  await expect(offScript(page)).toHaveCount(0);
  await expect(page.locator(".comparison, .pause-bar")).toHaveCount(0);
});

test("a written pause that is cancelled leaves the script, and the lesson can be returned to", async ({
  page,
  learner,
}) => {
  await learner.open("/s/pauses/written", 1);
  await press(learner, "Cancel in session A");
  await expect(learner.row(2)).toContainText("57014");
  await expect(offScript(page)).toBeVisible();
  await learner.button("Return to the lesson").click();
  await learner.settle(1);
  await expect(learner.head("A")).toContainText("Paused");
});

test("a step in slow motion keeps the history, the story, the guess and the script", async ({ page, learner }) => {
  await learner.open(slow, 1);
  await page.getByRole("radio", { name: "A row" }).check();
  await learner.row(1).evaluate((row) => row.setAttribute("data-kept", ""));
  await press(learner, "Run in slow motion");
  await expect(learner.row(1)).toHaveAttribute("data-kept");
  await expect(learner.primary).toHaveText("Finish A’s statement");
  await expect(learner.story).not.toContainText("A has made it");
  await expect(page.locator(".answer")).toHaveCount(0);

  await press(learner, "Next place in session A");
  await expect(learner.button("Next place in session A")).toBeFocused();
  await expect(page.locator(".pause-bar")).toContainText("A is paused: has written to report, not yet committed");
  await page.reload();
  await learner.settle(3);
  await expect(learner.story).not.toContainText("A has made it");
  await learner.step();
  await expect(page.locator(".answer")).toContainText("You were right");
  await expect(learner.story).toContainText("A has made it");

  await learner.button("Back").click();
  await expect(learner.head("A")).toContainText("Paused");
  await expect(page.locator(".answer, .pause-bar")).toHaveCount(0);
  await expect(learner.story).not.toContainText("A has made it");
  await learner.step(2);
  await expect(offScript(page)).toHaveCount(0);
  await expect(page.locator(".comparison, .notice")).toHaveCount(0);
  expect(await finished(page)).toEqual(["pauses/slow"]);
});

test("a step in slow motion can be overtaken, forked and returned from", async ({ page, learner }) => {
  await learner.open(slow, 1);
  await press(learner, "Run in slow motion");
  await press(learner, /^Run first/);
  await expect(learner.row(3)).toContainText("lesson: INSERT 0 0, your run: INSERT 0 1");
  await expect(offScript(page)).toBeVisible();
  expect(await finished(page)).toEqual([]);
  await learner.enter("A", "SELECT count(*) FROM report");
  await expect(page.locator(".queued")).toBeVisible();
  await learner.button("Finish in session A").click();
  await learner.settle(5);
  await expect(learner.row(5)).toContainText("count 2");
  await expect(page.getByRole("group", { name: "Timeline" })).toBeFocused();

  await learner.button("Look at step 2").click();
  await learner.run("B", "SELECT 'forked'");
  await expect(learner.head("A")).toContainText("Paused");
  await learner.button("Return to the lesson").click();
  await learner.settle(1);
  await expect(learner.primary).toHaveText("Run and find out");
});

test("a step in slow motion may have no place, or wait and pause as it wakes", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await press(learner, "Run in slow motion");
  await expect(page.locator(".pause-bar")).toHaveCount(0);
  await learner.step(2);
  await press(learner, "Run in slow motion");
  await expect(learner.row(4)).toContainText("about to take lock 42");
  await press(learner, "Next place in session B");
  await expect(learner.head("B")).toContainText("Waiting for A");
  while (!(await learner.head("B").textContent())?.includes("Paused")) await learner.step();
  await expect(learner.primary).toHaveText("Finish B’s statement");
  await learner.step();
  await expect(offScript(page)).toHaveCount(0);
  await expect(page.locator(".comparison")).toHaveCount(0);
});

test("a connection that drops while the run moves to another server loses nothing", async ({ page, learner }) => {
  let sockets = 0;
  await page.routeWebSocket(/\/ws\?/, (socket) => {
    sockets++;
    socket.connectToServer().onMessage((message) => {
      socket.send(message);
      if (String(message).includes('"repeats":true')) void socket.close();
    });
  });
  await learner.open(slow, 1);
  await learner.button("Run in slow motion").click();
  await expect.poll(() => sockets).toBe(2);
  await expect(page.locator(".status")).toContainText("Live");
  await learner.settle(1);
  await learner.step();
  await expect(learner.row(2)).toContainText("INSERT 0 1");
});

test("typed SQL runs in slow motion in the playground, and is copied and replayed so", async ({ page, player }) => {
  await player.open();
  await player.run("A", "CREATE TABLE t (n int)");
  await player.input("A").fill("INSERT INTO t SELECT 1 WHERE pg_try_advisory_xact_lock(17)");
  await press(player, "Run in slow motion in session A");
  await expect(player.row(2)).toContainText("about to try lock 17");
  await player.input("B").fill("SELECT pg_advisory_lock(17);");
  await player.input("B").press("Alt+Enter");
  await expect(page.locator(".pause-bar")).toHaveCount(2);
  await press(player, "Finish in session B");
  verify(await player.share("Copy as Markdown"));

  await page.reload();
  await player.button("Replay it").click();
  await player.settle(4);
  await player.input("A").fill("\\continue");
  await expect(player.button("Run in slow motion in session A")).toHaveCount(0);
  await player.input("A").press("Alt+Enter");
  await expect(player.row(5)).toContainText("INSERT 0 0");
});

test("the playground slows a scenario's first step, and knows the new words", async ({ page, player }) => {
  await player.open();
  await player.editor.fill(block("A> SELECT pg_try_advisory_lock(3);") + block("anyone waits", "never"));
  await expect(page.locator(".cm-keyword")).toContainText(["anyone", "waits"]);
  await press(player, "Run in slow motion");
  await expect(player.row(1)).toContainText("about to try lock 3");
  await player.editor.fill(block("UPDATE t SET n = 1;\nB> \\set n 2", "variant"));
  await expect(player.editor.locator(".cm-prompt")).toHaveText("B> ");
  await expect(player.editor.locator(".cm-keyword")).toHaveText(["UPDATE", "SET"]);
  for (const [typed, offer] of Object.entries({
    "\\pa": "\\pause",
    "\\ne": "\\next",
    "\\cont": "\\continue",
    "```sql lockstep n": "never",
    "```sql lockstep v": "variant",
  })) {
    await player.editor.fill("");
    await player.editor.pressSequentially(typed);
    await expect(page.locator(".cm-completionLabel")).toHaveText([offer]);
  }
});

test("a frame of another site runs in slow motion", async ({ page, learner }) => {
  await page.goto("/embed/pauses/slow");
  await learner.button("Next step").click();
  await expect(learner.rows).toHaveCount(1);
  await expect(learner.button("Next step")).toBeEnabled();
  await learner.button("Run in slow motion").click();
  await expect(learner.row(2)).toContainText("Paused about to write a row of report");
  await learner.button("Finish in session A").click();
  await expect(learner.row(3)).toContainText("INSERT 0 1");
});

test("a reduced search gives no odds, and its order with a pause is replayed", async ({ page, learner }) => {
  await learner.open("/s/pauses/written");
  const picture = await searched(learner);
  await expect(picture.locator(".search-head")).toContainText(/\d orders ran, and stand for all\./);
  await expect(picture.locator(".finding")).toContainText(/Happens in \d orders?\./);
  await expect(picture).toContainText("The counts do not say how likely an ending is");
  await learner.button("Watch the shortest").click();
  await expect(page.locator(".card.pauses").first()).toBeVisible();
  await expect(page.locator(".order-banner")).toContainText("Shows: The report is made twice.");
  await expect(page.locator(".tables").getByRole("cell", { name: "17" })).toHaveCount(2);
});

test("a pass names what was not divided, in the picture and under the lesson", async ({ page, learner }) => {
  await learner.open("/s/pauses/undivided");
  await expect(page.locator("#verdict")).toContainText("but not for every race");
  await learner.button("What the search left out").click();
  await expect(page.locator("#gaps")).toContainText("UPDATE tally SET n = n + 1;");
  await page.keyboard.press("Escape");
  const picture = await searched(learner);
  await expect(picture.locator(".finding")).toContainText("Nobody is a deadlock's victim.Kept in every order tried.");
  await expect(picture.locator(".undivided li")).toHaveText(/^UPDATE tally SET n = n \+ 1; \(.+\)$/);
  await page.goto("/transcript/pauses/undivided");
  await expect(learner.button("What the search left out")).toBeVisible();
  await learner.open(slow);
  await expect(page.locator("#verdict")).toHaveText(/^Verified against PostgreSQL [\d.]+$/);
  await expect(learner.button("What the search left out")).toHaveCount(0);
});

test("a challenge shows its variants, and the one that beats a worker", async ({ page, learner }) => {
  await page.goto(varied);
  await expect(page.locator(".goals li").last()).toHaveText(
    "Never: a lock is left, or anyone fails 40P01. in every order",
  );
  await expect(page.locator(".variants")).toContainText("A larger bill");
  await expect(page.locator(".task")).toContainText("UPDATE expected SET amount = 70;A> \\set amount 70");
  await expect(page.locator(".task")).toContainText("None of this may happen:a lock is left");

  await expect(await checked(learner)).toContainText("Not yetThis claim is broken: “The card is charged once.”");
  await expect(page.locator(".card.pauses").first()).toBeVisible();
  await expect(page.locator(".time .variant")).toHaveCount(0);

  const verdict = await checked(learner, locked(guarded.replace(":amount", "5")));
  await expect(verdict).toContainText("It happens with other data: A larger bill.");
  await expect(page.locator(".time .variant")).toHaveText(
    "With other data: A larger billUPDATE expected SET amount = 70;",
  );
  await expect(page.locator(".outline-notes code")).toHaveText([":amount = 70", ":amount = 70"]);

  await expect(await checked(learner, locked(guarded))).toHaveText(
    "PassedEvery claim holds in every order, with all 2 sets of data.",
  );
  await page.goto("/transcript/pauses/varied");
  await expect(page.getByRole("main")).toContainText("None of this may happen:a lock is left");
  await expect(page.getByRole("main")).toContainText("Also with other data: A larger bill");
});

test("a leaked lock, wrong SQL and a claim that cannot be asked each fail in their own words", async ({
  page,
  learner,
}) => {
  await page.goto(varied);
  const leaking = locked(`${guarded}\nSELECT pg_advisory_lock_shared(2);`);
  await expect(await checked(learner, leaking)).toContainText(
    "Not yetIt happens that a lock is left, or a session fails 40P01.",
  );

  const wrong = locked(`${guarded}\n\\if :ROW_COUNT\n\\else\nDELETE FROM expected;\n\\endif`);
  await expect(await checked(learner, wrong)).toContainText(/Not yetSome SQL is wrong\..*42501/);
  await expect(page.locator("#worker-faults")).toContainText(/^Line 6: .*permission denied/);

  const verdict = await checked(learner, "INSERT INTO charge VALUES (0);");
  await expect(verdict).toContainText(
    /^Not checkedThe query of this claim failed: “The card is charged once\.”.*division by zero/,
  );
  await expect(page.locator(".order-banner")).toContainText("Not checked: The card is charged once.");
  await learner.button("Every order").click();
  await expect(page.locator(".finding").first()).toContainText("Not checked: its query failed.");
  await expect(page.locator(".kind-broken")).toHaveCount(0);
  expect(await finished(page)).toEqual([]);
});

for (const colorScheme of ["light", "dark"] as const) {
  for (const viewport of [{ width: 1440, height: 900 }, phone]) {
    test.describe(`${colorScheme} at ${viewport.width} px`, () => {
      test.use({ colorScheme, viewport });
      test("pauses, gaps and variants have no axe violations", async ({ page, learner }) => {
        const check = async (state: string) => {
          expect.soft(await violationsOn(page), state).toEqual([]);
        };
        await learner.open(slow, 1);
        await check("the offer");
        await press(learner, "Run in slow motion");
        await press(learner, "Next place in session A");
        await page.keyboard.press("b");
        await learner.input("B").fill("SELECT 1");
        await check("a pause");
        await learner.open("/s/pauses/undivided");
        await expect(learner.button("What the search left out")).toBeVisible();
        await searched(learner);
        await check("what was not divided");
        await page.goto(varied);
        await check("a challenge");
        await checked(learner, locked(guarded.replace(":amount", "5")));
        await expect(page.locator(".time .variant")).toBeAttached();
        await check("a variant");
        await checked(learner, guarded);
        await learner.button("Every order").click();
        await check("its picture");
      });
    });
  }
}
