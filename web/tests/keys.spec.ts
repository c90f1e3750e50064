import type { Page } from "@playwright/test";
import { pgBossKeys } from "../src/keys/known";
import { expect, test } from "./harness";

const names = ["classid", "objid", "objsubid"];
const keyField = (page: Page) => page.getByLabel("Key, or a pair");

const keys = [
  "0",
  "42",
  "-1",
  "-42",
  "4294967296",
  "9007199254740993",
  "9223372036854775807",
  "-9223372036854775808",
  "7, 42",
  "-1, -1",
  "2147483647, -2147483648",
  "-2147483648, 0",
];

test("the converter agrees with pg_locks both ways, and its queries find the lock", async ({ learner, context }) => {
  test.slow();
  const page = await context.newPage();
  await page.goto("/keys");
  await learner.open("/s/lock");
  const ask = async (sql: string) => {
    await learner.run("B", sql);
    return learner.rows.last().getByRole("cell").allInnerTexts();
  };
  const everyKey = await page.locator("#every-key pre").innerText();
  for (const key of keys) {
    await learner.run("A", `SELECT pg_advisory_unlock_all(); SELECT pg_advisory_lock(${key})`);
    const shown = await ask(`SELECT ${names} FROM pg_locks WHERE locktype = 'advisory'`);
    expect(shown).toHaveLength(3);

    await keyField(page).fill(key);
    for (const [at, name] of names.entries()) await expect(page.getByLabel(name), key).toHaveValue(shown[at] ?? "");
    await keyField(page).fill("");
    for (const [at, name] of names.entries()) await page.getByLabel(name).fill(shown[at] ?? "");
    await expect(keyField(page)).toHaveValue(key);

    const holder = await ask(await page.locator("#this-key pre").innerText());
    expect(holder.slice(1, 4), key).toEqual(["A", "lockstep", "ExclusiveLock"]);
    expect((await ask(everyKey)).at(-1)).toBe(key);
  }
});

test("what is no key is refused with the range, and stays as typed", async ({ page }) => {
  await page.goto("/keys");
  for (const [field, typed, refusal] of [
    ["Key, or a pair", "9223372036854775808", "from -9223372036854775808 to 9223372036854775807"],
    ["Key, or a pair", "1.5", "whole number"],
    ["Key, or a pair", "1, 2147483648", "from -2147483648 to 2147483647"],
    ["Key, or a pair", "1, 2, 3", "one number, or two"],
    ["classid", "-1", "classid is a whole number from 0 to 4294967295"],
    ["objid", "4294967296", "objid is a whole number from 0 to 4294967295"],
    ["objsubid", "3", "from 1 to 2"],
  ] as const) {
    await keyField(page).fill("42");
    await page.getByLabel(field).fill(typed);
    await expect(page.getByRole("status")).toContainText(refusal);
    await expect(page.getByLabel(field)).toHaveValue(typed);
    await expect(page.locator("#this-key")).toBeHidden();
  }
});

test("a library's key is named from either side, and leads to its page", async ({ page, course }) => {
  await page.goto(`${course}/keys`);
  const known = page.locator("#known");
  await expect(known).toContainText("no key that the converter knows");

  await keyField(page).fill("5259927904357727265");
  await expect(known).toContainText("has the shape of Active Record's");
  await page.getByLabel("Database name").fill("café");
  await expect(known).toContainText("in a database called “café”");
  await keyField(page).fill("no key");
  await expect(known).toBeEmpty();

  for (const [at, typed] of ["0", "4097083626", "1"].entries()) await page.getByLabel(names[at] ?? "").fill(typed);
  await expect(known).toContainText("goose takes this key");
  await known.getByRole("link").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("goose's lock");
});

test("pg-boss's listed keys are those that PostgreSQL works out", async ({ learner, context }) => {
  const page = await context.newPage();
  await page.goto("/keys");
  await learner.open("/s/lock");
  for (const [, database, task] of pgBossKeys) {
    const text = `${database}.pgboss.pgboss${task === "creating a queue" ? "create-queue" : ""}`;
    await learner.run("A", `SELECT ('x' || encode(sha224('${text}'), 'hex'))::bit(64)::bigint`);
    await keyField(page).fill(await learner.rows.last().locator("code").last().innerText());
    await expect(page.locator("#known")).toContainText(
      `for ${task}, with the default schema in a database called “${database}”`,
    );
    await expect(page.locator("#known a"), "this folder has no page to link to").toHaveCount(0);
  }
});
