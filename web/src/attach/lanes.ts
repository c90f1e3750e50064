import { cardsOf, type Run } from "../run/state";
import { type Lane, lanesOf, maxSessions } from "../stage/lanes";
import type { Attachment } from "./AttachableRun";

/** The run's lanes and its clients'. A client has one from when it connects, so its colour stays when others run first. */
export function lanesWithClients(run: Run, declared: Pick<Lane, "name" | "label">[], attachment: Attachment): Lane[] {
  const connected = attachment.clients.map(({ session }) => session);
  const used = new Set([...cardsOf(run).map((card) => card.session), ...connected]);
  const names = new Set([
    ...declared.map(({ name }) => name),
    ...[...used].filter((name) => !attachment.names.includes(name)),
    ...attachment.names.filter((name) => used.has(name)),
  ]);
  // A lane that has run nothing takes none of the server's places, so it gives way to one that does.
  for (const { name } of declared.toReversed()) if (names.size > maxSessions && !used.has(name)) names.delete(name);
  const labelOf = (name: string) =>
    connected.includes(name) ? "your client" : declared.find((session) => session.name === name)?.label;
  return lanesOf(
    run,
    [...names].map((name) => ({ name, label: labelOf(name) })),
  );
}
