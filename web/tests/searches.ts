import { expect, type Locator, type Page } from "@playwright/test";
import type { Learner } from "./learner";

/** Tries every order of the open lesson, and gives the picture once the search is over. */
export async function searched(learner: Learner): Promise<Locator> {
  await learner.button("Try every order").click();
  await expect(learner.button("Run again")).toBeVisible();
  return learner.page.getByRole("dialog", { name: "Every order" });
}

export function editor(page: Page): Locator {
  return page.getByRole("textbox", { name: "Your worker" });
}

/** Checks the open challenge, with another worker if one is given, and gives the verdict. */
export async function checked(learner: Learner, worker?: string): Promise<Locator> {
  const { page } = learner;
  if (worker !== undefined) await editor(page).fill(worker);
  const opened = page.waitForEvent("websocket", (socket) => socket.url().includes("/ws/orders"));
  await learner.button("Check").click();
  await opened;
  await expect(learner.button("Check")).toBeVisible();
  return page.locator(".verdict");
}

export function finished(page: Page): Promise<string[]> {
  return page.evaluate(() => JSON.parse(localStorage.getItem("lockstep.progress.v1") ?? "[]"));
}
