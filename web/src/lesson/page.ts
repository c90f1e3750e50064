// The page that the server rendered, on which a live screen takes the transcript's place.

import type { ComponentChild } from "preact";
import type { Lesson } from "../generated/lesson";
import { element, pageData, takeOver } from "../ui/element";

/** A page that is opened just after the server started comes before its verdict. */
async function awaitVerdict(label: HTMLElement): Promise<void> {
  if (label.dataset.state || !label.dataset.url) return;
  const response = await fetch(label.dataset.url).catch(() => undefined);
  if (!response?.ok) return;
  const verdict = await response.json();
  label.dataset.state = verdict.state;
  label.title = verdict.message ?? "";
  label.textContent = verdict.text;
  for (const line of verdict.passed_over ?? []) {
    element("passed-over-list").appendChild(document.createElement("li")).textContent = line;
    element("has-passed-over").hidden = false;
  }
  if (verdict.state !== "verified" || !verdict.message) return;
  element("gaps-text").textContent = verdict.message;
  element("has-gaps").hidden = false;
}

export function takeOverPage(screenFor: (lesson: Lesson) => ComponentChild): void {
  element("screen").className = "";
  takeOver(element("screen"), screenFor(pageData("lesson")));
  void awaitVerdict(element("verdict"));
}
