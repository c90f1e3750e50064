import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "./harness";
import type { Learner } from "./learner";
import { block, test } from "./player";

const latest = (learner: Learner) => learner.rows.last().locator(".card").first();

test("on a small phone the step that has just run is in view", async ({ page, learner, course }) => {
  await page.setViewportSize({ width: 375, height: 667 });
  for (const [id, steps] of Object.entries({ "isolation/lost-update": 10, "advisory/tour": 14 })) {
    await learner.open(`${course}/s/${id}`);
    for (let step = 1; step <= steps; step++) {
      await learner.step();
      await expect(latest(learner), `${id}, step ${step}`).toBeInViewport({ ratio: 0.95 });
      await expect(learner.primary).toBeInViewport({ ratio: 1 });
    }
  }
});

test("the playground follows each new run, also after the reader has scrolled back", async ({ page, player }) => {
  const steps = (count: number) => block("A> SELECT 1;\nB> SELECT 2;\n".repeat(count));
  await player.open();
  for (const count of [12, 8, 14]) {
    await player.editor.fill(steps(count));
    await expect(player.reading).toContainText(`${2 * count} steps`);
    await player.button("Run all").click();
    await player.settle(2 * count);
    await expect(latest(player)).toBeInViewport({ ratio: 1 });
    await player.run("A", "SELECT 3");
    await expect(latest(player)).toBeInViewport({ ratio: 1 });
    if (count === 8) await page.getByRole("group", { name: "Timeline" }).press("Home");
  }
});

test("with eight sessions the timeline still has room", async ({ page, player }) => {
  await page.setViewportSize({ width: 1366, height: 768 });
  await player.open();
  await player.editor.fill(
    readFileSync(join(import.meta.dirname, "fixtures/crowd.md"), "utf8").replace(/a_session\w+/g, "worker_8"),
  );
  await player.step(7);
  await expect(latest(player)).toBeInViewport({ ratio: 1 });
  expect((await page.getByRole("group", { name: "Timeline" }).boundingBox())?.height).toBeGreaterThan(240);
  await player.run("worker_8", "SELECT 'last'");
});
