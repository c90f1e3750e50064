// The search page of an export, which has no server to ask.

import { render } from "preact";
import type { Lookup } from "../generated/lesson";
import { element, pageData } from "../ui/element";
import { Finder } from "./find";
import { Hits, statusOf } from "./Hits";

const lookup = pageData<Lookup>("lookup");
const finder = new Finder(lookup);
const form = element("search") as HTMLFormElement;
const input = form.elements.namedItem("q") as HTMLInputElement;

function show(): void {
  const results = finder.find(input.value);
  const isAsked = input.value.trim() !== "";
  element("hit-count").textContent = isAsked ? statusOf(results, lookup.max_words) : "";
  const offer = document.getElementById("offer");
  if (offer) offer.hidden = !isAsked || results.hits[0]?.missing.length === 0;
  render(<Hits results={results} />, element("found"));
}

function onChange(event: Event): void {
  event.preventDefault();
  show();
  history.replaceState(null, "", `?${new URLSearchParams({ q: input.value })}`);
}

// The reader may have typed while the page was loading.
input.value ||= new URLSearchParams(location.search).get("q") ?? "";
show();
form.addEventListener("input", onChange);
form.addEventListener("submit", onChange);
