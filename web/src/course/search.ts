/** Shows results as the reader types, by fetching the page that the form would lead to. */
export function searchAsTyped(form: HTMLFormElement): void {
  let latest: AbortController | undefined;
  form.addEventListener("input", async () => {
    latest?.abort();
    latest = new AbortController();
    const url = `${form.action}?${new URLSearchParams({ q: String(new FormData(form).get("q")) })}`;
    try {
      const response = await fetch(url, { signal: latest.signal });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const id of ["hit-count", "hits"]) {
        document.getElementById(id)?.replaceChildren(...(page.getElementById(id)?.childNodes ?? []));
      }
      document.title = page.title;
      history.replaceState(null, "", url);
    } catch {
      // A later keystroke took over, or the server is away; submitting the form says which.
    }
  });
}
