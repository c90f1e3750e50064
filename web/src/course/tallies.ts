import { clearProgress, finished } from "./progress";

function showTally(tally: HTMLElement, done: Set<string>): void {
  const ids: string[] = JSON.parse(tally.dataset.scenarios ?? "[]");
  const count = ids.filter((id) => done.has(id)).length;
  const state = count === 0 ? "new" : count === ids.length ? "finished" : "begun";
  const words = Object.assign(document.createElement("span"), {
    textContent: state === "finished" ? "Finished" : `${count} of ${ids.length} finished`,
  });
  tally.dataset.state = state;
  tally.style.setProperty("--done", String(count / ids.length));
  tally.replaceChildren(state === "new" ? "" : words);
}

/** Shows what this browser has finished, now and whenever that may have changed. */
export function showProgress(onChange?: (done: Set<string>) => void): void {
  const forget = document.getElementById("forget");
  const show = () => {
    const done = finished();
    for (const tally of document.querySelectorAll<HTMLElement>(".tally")) showTally(tally, done);
    if (forget) forget.hidden = done.size === 0;
    onChange?.(done);
  };
  forget?.querySelector("button")?.addEventListener("click", () => {
    if (!confirm("Forget which scenarios you have finished?")) return;
    clearProgress();
    show();
  });
  // Back restores a page as it was, and another tab may finish a scenario.
  addEventListener("pageshow", show);
  addEventListener("storage", show);
  show();
}
