import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Lesson } from "../generated/lesson";
import type { Choice } from "../orders/choice";
import type { Run } from "../run/state";
import { useKeptText } from "../ui/hooks";
import { siteURL } from "../ui/site";

/** Where a finished lesson or challenge leads. Without `go` it leads nowhere. */
export type Onward = { label: string; go?(): void };

/** What a page, such as a room's, changes about the screen that it holds. */
export interface PageOptions {
  /** The socket that tries every order. */
  ordersURL?: string;
  /** What is typed into the sessions outlasts a reload under this name. */
  draftKey?: string;
  /** Replaces the way to the next scenario. */
  onward?: Onward;
  /** Replaces what this browser remembers of a challenge. */
  hasPassed?: boolean;
  /** Replaces the reader's own guess. */
  poll?(shown: Run): ComponentChildren;
  /** Given to a presenter's screen, which takes a clicker's keys and tells how many rows it shows, and of which order. */
  present?(rowCount: number, order?: Choice): void;
}

export const PageContext = createContext<PageOptions>({});

export const usePageOptions = () => useContext(PageContext);

/** Keeps what is typed into the sessions under the page's `draftKey`. */
export const useTypedText = (name: string) => useKeptText(`${usePageOptions().draftKey}:${name}`);

export function useOnward({ next }: Lesson): Onward {
  const label = next ? `Next: ${next.title}` : "All the scenarios";
  return usePageOptions().onward ?? { label, go: () => location.assign(next?.url ?? siteURL()) };
}
