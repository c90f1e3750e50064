import type { Page } from "@playwright/test";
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
