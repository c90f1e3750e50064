import { useRef } from "preact/hooks";
import { code } from "../room/addresses";
import { useAgendas } from "../room/catalogue";
import type { InRoom } from "../room/shell";
import { useKeptText } from "../ui/hooks";

/** The room's agenda, and the trainer's place in it. */
export function usePlan({ client, room, connections }: InRoom) {
  const agendas = useAgendas(connections);
  const agenda = agendas?.find(({ id }) => id === room.agenda);
  const at = room.item ?? -1;
  const [begun, setBegun] = useKeptText(`${code}:item-begun`);
  const isMoving = useRef(false);

  /** Talk has no scenario, and so clears the stage. The room keeps what was on it. */
  const goTo = async (index: number) => {
    const item = agenda?.items[index];
    if (!item || isMoving.current) return;
    isMoving.current = true;
    const { scenario, part, mode } = item;
    const hasMoved = await client.ask({ op: "go", scenario, part, mode: mode || "follow", item: index });
    isMoving.current = false;
    if (hasMoved && index !== at) setBegun(`${index}@${Date.now()}`);
  };
  const current = agenda?.items[at];
  const next = agenda?.items[at + 1];
  const hasStrayed =
    current && (current.scenario !== room.scenario || (current.scenario && current.part !== room.part));
  const onward = () => {
    if (hasStrayed) return { label: `Back to: ${current.title}`, go: () => goTo(at) };
    return next && { label: `${at < 0 ? "Begin" : "Next"}: ${next.title}`, go: () => goTo(at + 1) };
  };
  return {
    agendas,
    agenda,
    at,
    /** The room is doing what the current item says. */
    isOnItem: !hasStrayed && room.mode === (current?.mode || "follow"),
    onward: onward(),
    /** When the current item began, if that was in this tab. */
    since: begun.startsWith(`${at}@`) ? Number(begun.split("@")[1]) : undefined,
    restartTimer: () => setBegun(`${at}@${Date.now()}`),
    goTo,
    choose: (id: string) => client.ask({ op: "agenda", agenda: id }),
  };
}

export type Plan = ReturnType<typeof usePlan>;
