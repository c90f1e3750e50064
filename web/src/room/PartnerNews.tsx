import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Room } from "../generated/protocol";
import { list } from "../run/words";
import { Banner } from "../ui/Banner";

/** What a partner has done that the lanes do not show. News lasts until the reader's own next turn. */
export function PartnerNews({ room: { cast = [], you, restart }, ownTurn }: { room: Room; ownTurn?: number }) {
  const [news, setNews] = useState<string>();
  useLayoutEffect(() => void (ownTurn && setNews(undefined)), [ownTurn]);

  const before = useRef({ cast, restart });
  useLayoutEffect(() => {
    const gone = before.current.cast.filter(({ id }) => !cast.some((person) => person.id === id));
    if (gone.length > 0) {
      setNews(`${list(gone.map(({ name }) => name))} has left the room. You act in ${list(you?.sessions ?? [])}.`);
    } else if (restart && restart.count !== before.current.restart?.count && restart.by.id !== you?.id) {
      setNews(`${restart.by.name} has started your run over.`);
    }
    before.current = { cast, restart };
  }, [cast, restart]);

  return (
    <>
      {news && <Banner tone="calm" text={news} onDismiss={() => setNews(undefined)} />}
      {cast.map(
        ({ id, name, away, sessions = [] }) =>
          away && (
            <Banner
              key={id}
              tone="calm"
              text={`${name} has gone, so nobody acts in ${list(sessions)}. Wait for them, or raise your hand.`}
            />
          ),
      )}
    </>
  );
}
