import { type ComponentChild, render } from "preact";
import { guardRepeats } from "./clicks";
import { keepFocus } from "./focus";

/** An element that the server put in the page. */
export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** The JSON that the server put in the page under this id. */
export function pageData<Data>(id: string): Data {
  return JSON.parse(element(id).textContent);
}

/** Replaces what the server rendered in an element, for readers without JavaScript. */
export function takeOver(box: HTMLElement, content: ComponentChild): void {
  guardRepeats(document);
  keepFocus(box);
  box.replaceChildren();
  render(content, box);
}
