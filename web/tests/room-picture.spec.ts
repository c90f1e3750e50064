import { readFileSync } from "node:fs";
import { test } from "./classroom";
import { expect } from "./harness";
import { Player } from "./player";

test.use({ serveArgs: "" });

test("a follower takes home a picture of the stage", async ({ classroom }) => {
  const trainer = await classroom.open();
  const ada = await classroom.join("Ada");
  await trainer.lead("Follow", "A lease that runs out too soon");
  await trainer.step(2);
  await expect(ada.row(2)).toContainText("UPDATE 1");
  await new Player(ada.page).choose("Share as a picture");
  const download = ada.page.waitForEvent("download");
  await ada.page.getByText("Download SVG").click();
  const svg = readFileSync(await (await download).path(), "utf8");
  expect(svg).toMatch(/<title[^>]*>A lease that runs out too soon/);
  expect(svg).toContain("UPDATE 1");
});
