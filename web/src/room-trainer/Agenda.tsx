import { useLayoutEffect, useRef } from "preact/hooks";
import type { Item } from "../generated/agenda";
import { Link } from "../ui/Button";
import { useNow } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import type { Plan } from "./usePlan";

export function Agenda({ plan }: { plan: Plan }) {
  const { agendas, agenda, at, onward } = plan;
  const current = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    const box = current.current?.closest(".scroller");
    if (box && current.current) box.scrollTop = current.current.offsetTop;
  }, [at, agenda?.id]);
  if (!agendas) return null;
  return (
    <>
      <select aria-label="Agenda" value={agenda?.id ?? ""} onChange={(event) => plan.choose(event.currentTarget.value)}>
        <option value="">No agenda</option>
        {agendas.map(({ id, title }) => (
          <option value={id}>{title}</option>
        ))}
      </select>
      {!agenda && <p class="aside">An agenda brings speaker notes and a timer. Without one, pick from the library.</p>}
      {agenda && at < 0 && <Notes html={agenda.notes} />}
      <ol class="agenda">
        {agenda?.items.map((item, index) => (
          <li key={index} ref={index === at ? current : undefined} aria-current={index === at ? "step" : undefined}>
            <button type="button" onClick={() => (index === at && plan.isOnItem) || plan.goTo(index)}>
              <span>{item.title}</span>
              <small>
                {item.mode || "talk"} · {item.minutes} min
              </small>
            </button>
            {index === at && <Timer item={item} plan={plan} />}
            {index === at && <Notes html={item.notes} />}
          </li>
        ))}
      </ol>
      {onward && (
        <div class="controls">
          <button type="button" class="button primary" onClick={onward.go}>
            <span>{onward.label}</span>
            <Icon name="right" />
          </button>
        </div>
      )}
    </>
  );
}

/** Their links open in a new tab, so that the class goes on in this one. */
function Notes({ html }: { html: string }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    for (const link of box.current?.querySelectorAll("a") ?? []) link.target = "_blank";
  }, [html]);
  // The server rendered this HTML, and escaped the author's own tags.
  return <div class="prose speaker-notes" ref={box} dangerouslySetInnerHTML={{ __html: html }} />;
}

function Timer({ item, plan: { since, restartTimer } }: { item: Item; plan: Plan }) {
  const now = useNow();
  const seconds = Math.max(0, Math.floor((now - (since ?? now)) / 1000));
  const isOver = seconds > item.minutes * 60;
  return (
    <p class="item-timer minor">
      <span role="timer">
        <b>
          {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, "0")}
        </b>{" "}
        of {item.minutes} min {isOver && <strong class="tag">over time</strong>}
      </span>
      <Link onClick={restartTimer}>
        {since ? "Restart" : "Start"}
        <span class="sr"> the timer</span>
      </Link>
    </p>
  );
}
