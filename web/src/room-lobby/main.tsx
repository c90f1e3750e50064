import { render } from "preact";
import { useState } from "preact/hooks";
import { request } from "../room/addresses";
import { useAgendas } from "../room/catalogue";
import { useSubmit } from "../room/useSubmit";
import { FormFault } from "../ui/Banner";
import { Submit } from "../ui/Button";
import { element } from "../ui/element";
import { siteURL } from "../ui/site";
import { OwnRooms } from "./OwnRooms";

function Opening() {
  const agendas = useAgendas();
  const [agenda, setAgenda] = useState("");
  const { onSubmit, isSending, fault } = useSubmit(async () => {
    const { url } = await request<{ url: string }>(siteURL("rooms/new-code"));
    await request(`${url}/open`, { agenda });
    location.assign(`${url}/trainer`);
  });
  const choice = (id: string, title: string, detail: string) => (
    <label key={id}>
      <input type="radio" name="agenda" checked={agenda === id} onChange={() => setAgenda(id)} />
      <span>{title}</span>
      <small>{detail}</small>
    </label>
  );
  // The agendas would push the button from under the pointer.
  if (!agendas) return null;
  return (
    <form class="room-form panel" aria-labelledby="open-title" onSubmit={onSubmit}>
      <h2 id="open-title">Open a room</h2>
      <fieldset class="agenda-choices">
        <legend>Agenda</legend>
        {agendas.map(({ id, title, minutes }) => choice(id, title, `${minutes} min`))}
        {choice("", "No agenda", "pick scenarios as you go")}
      </fieldset>
      <Submit isOff={isSending}>Open the room</Submit>
      <FormFault text={fault} />
      <p class="aside">This browser becomes the room’s trainer. A room is deleted 7 days after its last change.</p>
    </form>
  );
}

render(<OwnRooms />, element("own-rooms"));
render(<Opening />, element("opening"));
