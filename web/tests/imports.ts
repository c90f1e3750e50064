import type { Locator, Page } from "@playwright/test";
import type { Player } from "./player";

export async function paste(player: Player, text: string): Promise<void> {
  await player.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await player.page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await player.editor.press("ControlOrMeta+v");
}

/** `files` are by name. */
export async function drop(page: Page, files: Record<string, Buffer>, on?: Locator): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const { name, bytes } of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    Object.entries(files).map(([name, bytes]) => ({ name, bytes: [...bytes] })),
  );
  await (on ?? page.locator(".playground")).dispatchEvent("drop", { dataTransfer });
}
