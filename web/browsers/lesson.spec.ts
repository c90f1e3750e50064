import { Key } from "selenium-webdriver";
import { expect, test } from "./harness";
import { Stage } from "./stage";

test("the tour runs to its end, and a lesson tries every order", async ({ visitor, network, scheme }) => {
  const stage = new Stage(visitor);
  const { driver } = visitor;
  await driver.get(network.lockstep);
  expect(await driver.executeScript("return isSecureContext")).toBe(scheme === "https");
  await visitor.click("a", "Start the course");
  await visitor.arrives("/learn/advisory/");
  await visitor.click(".scenario-card");
  await visitor.arrives(`${network.lockstep}/s/advisory/tour`);
  await stage.settle(0);
  const steps = await driver.executeScript<number>(
    'return JSON.parse(document.getElementById("lesson").textContent).steps.length',
  );

  await test.step("guess", async () => {
    await stage.step(2);
    await visitor.click(".choice", /^It waits/);
    await stage.step();
    await visitor.sees(".answer", "You were right");
    await visitor.sees(stage.head("B"), "Waiting for A");
  });

  await test.step("go back, and reload", async () => {
    await visitor.button("Back");
    await stage.settle(2);
    await stage.step();
    await driver.navigate().refresh();
    await stage.settle(3);
    await visitor.sees(stage.head("B"), "Waiting for A");
  });

  await test.step("type SQL", async () => {
    await stage.run("A", "SELECT count(*) || ' waiting' FROM pg_locks WHERE NOT granted");
    await visitor.sees(`${stage.rows} .value`, "1 waiting");
    await visitor.button("Return to the lesson");
    await stage.settle(3);
  });

  await test.step("finish, leave and come back", async () => {
    await stage.step();
    await visitor.sees(stage.rows, "Resumed after step 4");
    await stage.step(steps - 4);
    await visitor.sees(".story", `Step ${steps} of ${steps}`);
    await visitor.counts(".comparison", 0);
    await visitor.click(stage.primary);
    await visitor.arrives("/learn/advisory/");
    await visitor.find(".scenario-card");
    await driver.navigate().back();
    await visitor.arrives("/s/advisory/tour");
    await stage.settle(steps);
  });

  // The tour claims nothing about other orders, so this takes a lesson that does.
  await test.step("try every order", async () => {
    await driver.get(`${network.lockstep}/s/advisory/unlock-before-commit`);
    await visitor.button("Try every order");
    await visitor.sees("dialog", /\d+ orders ran/);
    await visitor.sees("dialog .finding", /Happens in \d+/);
    await visitor.button("Watch the shortest");
    await visitor.sees(".order-banner", "Shows:");
    await visitor.sees(stage.rows, "add_receipt");
  });
});

test("a challenge fails with a counterexample, and then passes", async ({ visitor, network }) => {
  const { rows } = new Stage(visitor);
  await visitor.driver.get(`${network.lockstep}/s/challenges/lost-update`);
  await visitor.button(/^Check/);
  await visitor.sees(".verdict", "Not yet");
  await visitor.sees(".order-banner", "The card ends with the wrong balance.");
  await visitor.sees(rows, /(COMMIT;.*){2}/s);

  const { length } = await visitor.texts(rows);
  await visitor.button("Back");
  await visitor.counts(rows, length - 1);

  await visitor.click("#worker");
  await visitor.control("a");
  await visitor.press(
    [
      "BEGIN;",
      "UPDATE card SET balance = balance - :price RETURNING balance \\gset",
      "INSERT INTO receipt VALUES (:price, :balance);",
      "COMMIT;",
    ].join(Key.ENTER),
  );
  await visitor.button(/^Check/);
  await visitor.sees(".verdict", "PassedEvery claim holds in every order");
});
