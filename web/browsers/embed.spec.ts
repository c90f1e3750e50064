import { join } from "node:path";
import { generators, write } from "../tests/sites";
import { expect, test } from "./harness";
import { Stage } from "./stage";

test("another site plays an example, recorded and then live", async ({ visitor, network, host, docs, scheme }) => {
  const path = await generators.Hugo(host, "shop", docs, `data-server="${network.lockstep}"`);
  await visitor.driver.get(network.docs + path);
  expect(await visitor.driver.executeScript("return isSecureContext")).toBe(scheme === "https");
  await visitor.counts("lockstep-player >>> .player", 4);
  const player = "lockstep-player:first-of-type >>>";
  const stage = new Stage(visitor, player);

  await test.step("recorded", async () => {
    await visitor.sees(`${player} .status`, "Recorded");
    await stage.step(3);
    await visitor.sees(stage.head("B"), "Waiting for A");
    await visitor.button("Transcript", player);
    await visitor.button("Copy", player);
    await visitor.sees(`${player} .transcript button`, "Copied");
    expect(await visitor.pasted()).toMatch(/^A> BEGIN;\n.*-- B waits for A$/s);
  });

  await test.step("live", async () => {
    await visitor.button("Run it live", player);
    await visitor.sees(`${player} .status`, "Live");
    await stage.settle(3);
    await stage.run("A", "COMMIT");
    await visitor.sees(stage.rows, "Resumed after step 4");
  });

  await test.step("in a frame", async () => {
    write(
      join(host.folder, "framed.html"),
      `<!doctype html><title>Docs</title>
      <iframe src="${network.lockstep}/embed/advisory/tour" style="width: 100%; height: 50px; border: 0"></iframe>
      <script src="${network.lockstep}/embed.js" defer></script>`,
    );
    await visitor.driver.get(`${network.docs}/framed.html`);
    const frame = await visitor.find("iframe");
    await expect.poll(async () => (await frame.getRect()).height).toBeGreaterThan(200);
    await visitor.driver.switchTo().frame(frame);
    const framed = new Stage(visitor, "body * >>>");
    await framed.step();
    await visitor.sees(framed.head("A"), "Holds lock 42");
  });
});
