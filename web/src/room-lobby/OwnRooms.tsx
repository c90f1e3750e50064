import { useEffect, useState } from "preact/hooks";
import type { Who } from "../generated/httpd";
import { type Refusal, request } from "../room/addresses";
import { forgetRoom, type Visit, visitedRooms } from "../room/visited";
import { siteURL } from "../ui/site";

const when = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** A server that cannot be asked may still have the room. */
function isGone({ code, seat }: Visit): Promise<boolean> {
  return request<Who>(siteURL(`r/${code}/who`)).then(
    (who) => !who[seat],
    ({ status }: Refusal) => status === 404,
  );
}

/** The rooms in which this browser still has a seat, or is the trainer. */
export function OwnRooms() {
  const [visits, setVisits] = useState(visitedRooms);
  useEffect(() => {
    const check = async (visit: Visit) => (await isGone(visit)) && forgetRoom(visit);
    void Promise.all(visitedRooms().map(check)).then(() => setVisits(visitedRooms()));
  }, []);
  if (visits.length === 0) return null;
  return (
    <section class="room-form panel" aria-labelledby="own-title">
      <h2 id="own-title">Your rooms</h2>
      <ul class="own-rooms">
        {visits.map(({ code, seat, nickname, at }) => (
          <li class="cluster">
            <a href={siteURL(seat === "trainer" ? `r/${code}/trainer` : `r/${code}`)}>
              <b>{code}</b> as {seat === "trainer" ? "the trainer" : <bdi>{nickname}</bdi>}
            </a>
            <small class="aside">{when.format(at)}</small>
          </li>
        ))}
      </ul>
    </section>
  );
}
