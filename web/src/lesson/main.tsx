import { render } from "preact";
import { socketURL } from "../live/connection";
import { Controller } from "../live/controller";
import { fromFrames } from "../run/state";
import { LessonScreen } from "./LessonScreen";
import type { Lesson } from "./model";

function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** A page that is opened just after the server started comes before its verdict. */
async function awaitVerdict(line: HTMLElement): Promise<void> {
  if (line.dataset.state || !line.dataset.url) return;
  const response = await fetch(line.dataset.url).catch(() => undefined);
  if (!response?.ok) return;
  const verdict = await response.json();
  line.dataset.state = verdict.state;
  line.title = verdict.message ?? "";
  line.textContent = verdict.text;
}

const lesson: Lesson = JSON.parse(element("lesson").textContent ?? "");
const url = socketURL({ scenario: lesson.id, part: String(lesson.part) });
const controller = new Controller(url, lesson.recording && fromFrames(lesson.recording));
const screen = element("screen");
screen.className = "";
screen.replaceChildren();
render(<LessonScreen lesson={lesson} controller={controller} toolbar={element("toolbar")} />, screen);
void awaitVerdict(element("verdict"));
