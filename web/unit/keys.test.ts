import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { matchesOf } from "../src/keys/known";

const pagesOf = (key: bigint[], database = "") => matchesOf(key, database).map((match) => match.page);

test("the key in each library's recording is named as that library's, and no other's", () => {
  for (const library of ["active-record", "golang-migrate", "goose", "node-pg-migrate"]) {
    const recording = readFileSync(`../examples/libraries/${library}/recording.md`, "utf8");
    const key = BigInt(/advisory_lock\((\d+)\)/.exec(recording)?.[1] ?? "none");
    expect(matchesOf([key], "")).toEqual([{ page: library, text: expect.stringContaining("takes this key") }]);
  }
});

test("Active Record's key has only a shape until its database is named", () => {
  const key = [5259927904357727265n];
  for (const database of ["", "other"]) expect(matchesOf(key, database)[0]?.text).toContain("has the shape of");
  expect(matchesOf(key, "café")[0]?.text).toContain("takes this key for migrations, in a database called “café”");
});

test("golang-migrate's keys are known only by their database, with a slash or without", () => {
  for (const key of [1211302013n, 2346995577n]) {
    expect(pagesOf([key])).toEqual([]);
    expect(pagesOf([key], "café")).toEqual(["golang-migrate"]);
  }
});

test("other keys are given to no library", () => {
  const salt = 2053462845n;
  for (const key of [0n, 42n, -salt, salt + 1n, salt << 32n, 4097083627n]) expect(pagesOf([key]), `${key}`).toEqual([]);
  expect(pagesOf([salt, 1n])).toEqual([]);
});
