import { useState } from "preact/hooks";
import { pageData } from "../ui/element";
import type { Key } from "./convert";
import { matchesOf } from "./known";

/** The libraries' pages, by name. A course of one's own has none. */
const pages = pageData<Record<string, { title: string; url: string }>>("library-pages");

/** Names the libraries that are known to take a key. */
export function Libraries({ lockKey }: { lockKey?: Key }) {
  const [database, setDatabase] = useState("");
  const matches = lockKey ? matchesOf(lockKey, database.trim()) : [];
  return (
    <>
      <fieldset>
        <legend class="cap">Is it a library's?</legend>
        <label>
          Database name, from which some libraries make their key
          <input
            value={database}
            autocomplete="off"
            spellcheck={false}
            onInput={(event) => setDatabase(event.currentTarget.value)}
          />
        </label>
      </fieldset>
      <div id="known" class="prose" aria-live="polite">
        {matches.map(({ page, text }) => (
          <p key={page}>
            {text} {pages[page] && <a href={pages[page].url}>{pages[page].title}</a>}
          </p>
        ))}
        {lockKey && (
          <p>
            {matches.length > 0
              ? "Any other program could use the same number, so check who holds it."
              : "This is no key that the converter knows. A library may still use it."}
          </p>
        )}
      </div>
    </>
  );
}
