import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Builds the binary under test, unless LOCKSTEP_BIN names one. */
export default function build() {
  if (process.env.LOCKSTEP_BIN) return undefined;
  const folder = mkdtempSync(join(tmpdir(), "lockstep-browser-"));
  process.env.LOCKSTEP_BIN = join(folder, "lockstep");
  const root = join(import.meta.dirname, "../..");
  execFileSync("go", ["build", "-o", process.env.LOCKSTEP_BIN, "./cmd/lockstep"], { cwd: root, stdio: "inherit" });
  return () => rmSync(folder, { recursive: true });
}
