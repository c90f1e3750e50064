import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Run } from "../run/state";

/** What a room changes about the screens that it holds. On a page of their own, all of it is absent. */
export interface Venue {
  /** The socket that tries every order. */
  ordersURL?: string;
  /** Text that is typed and not yet run outlasts a reload under this name. */
  draftKey?: string;
  /** Takes the place of the way to the next scenario. Without `go` it leads nowhere. */
  onward?: { label: string; go?(): void };
  /** Takes the place of the reader's own guess. */
  poll?(shown: Run): ComponentChildren;
  /** Given to a presenter's screen, which takes a clicker's keys and tells how many rows it shows. */
  present?(rowCount: number): void;
}

export const VenueContext = createContext<Venue>({});

export const useVenue = () => useContext(VenueContext);
