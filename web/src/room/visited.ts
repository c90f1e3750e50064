// The rooms that this browser has been in. Each cookie goes only to its own room, so the server cannot list them.

import { siteURL } from "../ui/site";
import { load, save } from "../ui/storage";

const key = `lockstep.rooms.v1:${siteURL()}`;
const mostRemembered = 20;

export interface Visit {
  code: string;
  seat: "learner" | "trainer";
  nickname?: string;
  /** When the page was last opened. */
  at: number;
}

/** The latest comes first. */
export function visitedRooms(): Visit[] {
  return load<Visit[]>("localStorage", key, (visits) => visits.every(({ code }) => /^\w+$/.test(code))) ?? [];
}

const othersThan = ({ code, seat }: Omit<Visit, "at">) =>
  visitedRooms().filter((other) => other.code !== code || other.seat !== seat);

export function rememberRoom(visit: Omit<Visit, "at">): void {
  save("localStorage", key, [{ ...visit, at: Date.now() }, ...othersThan(visit)].slice(0, mostRemembered));
}

export function forgetRoom(visit: Visit): void {
  save("localStorage", key, othersThan(visit));
}
