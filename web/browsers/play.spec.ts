import { Key } from "selenium-webdriver";
import { block, verify } from "../tests/player";
import { expect, test } from "./harness";
import { Stage } from "./stage";
import type { Visitor } from "./visitor";

const input = (session: string) => `.code-box >>> [aria-label="SQL for session ${session}"]`;
const editor = '.playground div >>> [aria-label="Scenario in Markdown"]';

/** Picks an item of the Share menu, and gives what is then on the clipboard. */
async function share(visitor: Visitor, item: string): Promise<string> {
  await visitor.button("Share");
  await visitor.button(item, ".share-menu");
  const status = "dialog [role=status]";
  await visitor.sees(status, /^(Copied|Not copied yet)/);
  // WebKit copies only during a click, and the text comes later. The dialog has a button for that.
  if ((await visitor.texts(status)).join().startsWith("Not")) await visitor.button("Copy", "dialog");
  await visitor.sees(status, "Copied to the clipboard.");
  await visitor.button("Close");
  await visitor.counts("dialog", 0);
  return visitor.pasted();
}

test("the playground runs what is typed, and shares it", async ({ visitor, network }) => {
  const stage = new Stage(visitor);
  await visitor.driver.get(`${network.lockstep}/play`);

  await test.step("type into two sessions", async () => {
    await visitor.type(input("A"), `SELECT pg_advisory_lock(7)${Key.ENTER}`);
    await visitor.sees(stage.head("A"), "Holds lock 7");
    await visitor.type(input("B"), `SELECT 'é', pg_advisory_lock(7)${Key.ENTER}`);
    await visitor.sees(stage.head("B"), "Waiting for A");
    await visitor.type(input("A"), "SELECT pg_advisory_unlock_a");
    await visitor.sees(".code-box >>> [role=option]", /^pg_advisory_unlock_all/);
    await visitor.press(Key.TAB);
    await visitor.sees(input("A"), "SELECT pg_advisory_unlock_all()");
    await visitor.press(Key.ENTER);
    await visitor.sees(stage.rows, "Resumed after step 3");
  });

  await test.step("copy as Markdown", async () => {
    const markdown = await share(visitor, "Copy as Markdown");
    expect(markdown).toContain("B> SELECT 'é', pg_advisory_lock(7);\n-- B waits for A");
    verify(markdown);
  });

  await test.step("share as a picture", async () => {
    await visitor.button("Share");
    await visitor.button("Share as a picture", ".share-menu");
    await visitor.button("Copy Mermaid", "dialog");
    await visitor.sees("dialog [role=status]", "Copied a Mermaid block");
    await visitor.button("Close");
    await visitor.counts("dialog", 0);
    expect(await visitor.pasted()).toContain("Waiting for lock 7, held by A");
  });

  await test.step("open a link to the run", async () => {
    const link = await share(visitor, "Share this run");
    expect(link).toContain(`${network.lockstep}/play#v1.`);
    // Between two addresses that differ only in the fragment, no page would load.
    await visitor.driver.get("about:blank");
    await visitor.driver.get(link);
    await visitor.sees(".editor-foot > p", "2 sessions · 3 steps");
    await visitor.sees(editor, "SELECT 'é'");
    await stage.step(2);
    await visitor.sees(stage.head("B"), "Waiting for A");
  });

  await test.step("type other Markdown over it", async () => {
    await visitor.click(editor);
    await visitor.control("a");
    await visitor.press(block("A> SELECT 6 * 7;").replaceAll("\n", Key.ENTER));
    await visitor.sees(".editor-foot > p", "1 session · 1 step");
    await visitor.button("Start over");
    await visitor.counts(stage.rows, 0);
    await visitor.click(stage.primary);
    await visitor.sees(`${stage.rows} .value`, /^42$/);
  });
});
