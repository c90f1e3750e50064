const shownMs = 2000;

/** Gives each listing a button that copies what it then holds. */
export function addCopyButtons(): void {
  for (const listing of document.querySelectorAll(".listing")) {
    const code = listing.querySelector("pre");
    if (!code) continue;
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.setAttribute("aria-live", "polite");
    button.onclick = async () => {
      try {
        await navigator.clipboard.writeText(code.textContent.trimEnd());
        button.textContent = "Copied";
      } catch {
        // A page served over plain HTTP from another machine has no clipboard.
        getSelection()?.selectAllChildren(code);
        button.textContent = "Selected";
      }
      setTimeout(() => button.replaceChildren("Copy"), shownMs);
    };
    listing.prepend(button);
  }
}
