import { execFileSync } from "node:child_process";
import { expect, test } from "@playwright/test";
import { connectionString, psqlCommand } from "../src/attach/address";
import { lanesWithClients } from "../src/attach/lanes";
import { fromFrames } from "../src/run/state";
import { answered, ready } from "./frames";

const login = { host: "127.0.0.1", port: 6543, user: "learner", password: "secret", database: "lockstep" };

test("a connection string has the page's host if the server names none, and brackets around IPv6", () => {
  const hosts = ["", "10.0.0.7", "::1"].map((host) => new URL(connectionString({ ...login, host }, "db.test")).host);
  expect(hosts).toEqual(["db.test:6543", "10.0.0.7:6543", "[::1]:6543"]);
});

test("any password survives the connection string and a shell", () => {
  const password = "a'b\"c $HOME `id` @:/?#%\\";
  const command = psqlCommand(connectionString({ ...login, password }, ""));
  const argument = execFileSync("sh", ["-c", command.replace("psql", "printf %s")], { encoding: "utf8" });
  expect(decodeURIComponent(new URL(argument).password)).toBe(password);
});

const attached = (names, connected = names) => ({ names, clients: connected.map((session) => ({ session })) });
const namesOf = (frames, attachment) =>
  lanesWithClients(fromFrames([ready, ...frames]), [{ name: "A" }, { name: "B" }], attachment).map(({ name }) => name);

test("clients' lanes are in the order of connecting, and go only if they ran nothing", () => {
  const frames = answered(1, "second", "1");
  expect(namesOf(frames, attached(["first", "second"]))).toEqual(["A", "B", "first", "second"]);
  expect(namesOf(frames, attached(["first", "second"], []))).toEqual(["A", "B", "second"]);
});

test("an unused lane gives way when there would be more than eight", () => {
  const pool = [..."1234567"];
  expect(namesOf(answered(1, "B", "1"), attached(pool))).toEqual(["B", ...pool]);
});
