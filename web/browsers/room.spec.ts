import { Key } from "selenium-webdriver";
import { expect, test } from "./harness";
import { Stage } from "./stage";

test("a class joins, follows and votes", async ({ visitor: trainer, browsers, network, scheme }) => {
  const learner = await browsers.start();
  const desk = await trainer.driver.getWindowHandle();

  await test.step("open a room, and join by its link", async () => {
    await trainer.driver.get(`${network.lockstep}/rooms`);
    expect(await trainer.driver.executeScript("return isSecureContext")).toBe(scheme === "https");
    // The agendas come late, and move the button down.
    await trainer.sees(".agenda-choices", /\d+ min/);
    await trainer.button("Open the room");
    await trainer.arrives(/\/trainer$/);
    await trainer.button("Copy join link");
    await trainer.sees("footer", "Copied the link to join by.");
    const link = await trainer.pasted();
    expect(link).toContain(`${network.lockstep}/r/`);
    await learner.driver.get(link);
    await learner.type(".room-form input", "Ada");
    await learner.button("Join");
    await learner.find(".room-bar b");
  });

  await test.step("each has a cookie, which outlasts a reload", async () => {
    for (const person of [trainer, learner]) {
      await person.driver.navigate().refresh();
      await person.find(".room-bar b");
      const cookies = await person.driver.manage().getCookies();
      expect(cookies).toMatchObject([{ httpOnly: true, secure: scheme === "https" }]);
    }
  });

  await test.step("follow and vote", async () => {
    await trainer.button("Library");
    await trainer.type('[aria-label="Find a scenario"]', "advisory/tour");
    await trainer.button("Follow: One deploy at a time");
    await trainer.sees(".story h1", "One deploy at a time");
    await trainer.counts(".status[data-status=starting]", 0);
    await new Stage(trainer).step(2);
    await learner.counts(new Stage(learner).rows, 2);
    await learner.click(".choice", /^It waits/);
    await learner.sees(".dock", "Counted.");
    await trainer.sees(".dock", "1 of 1 has voted");
  });

  await test.step("the projector opens, and everyone sees the tally", async () => {
    const tally = ".tally-bars b [aria-hidden]";
    await trainer.button("Open projector");
    await expect.poll(() => trainer.driver.getAllWindowHandles()).toHaveLength(2);
    const [projector = ""] = (await trainer.driver.getAllWindowHandles()).filter((handle) => handle !== desk);
    await trainer.driver.switchTo().window(projector);
    await trainer.arrives(/\/projector$/);
    await trainer.sees(".projector", "1 of 1 has voted");
    await trainer.counts(tally, 0);
    await trainer.press(Key.PAGE_DOWN);
    await trainer.sees(tally, /^0\n1\n0$/);
    await trainer.driver.switchTo().window(desk);
    for (const person of [trainer, learner]) await person.sees(tally, /^0\n1\n0$/);
    await learner.sees(".dock", "You were right");
  });
});
