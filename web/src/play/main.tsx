import { render } from "preact";
import { socketURL } from "../live/connection";
import { Controller } from "../live/controller";
import { element } from "../ui/element";
import { arrive } from "./arrival";
import { Playground } from "./Playground";

// Pasting another link over this one changes only the fragment, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

const arrival = await arrive(location);
const screen = element("screen");
screen.className = "";
screen.replaceChildren();
render(
  <Playground
    arrival={arrival}
    controller={new Controller(socketURL({}))}
    commands={JSON.parse(element("commands").textContent ?? "")}
    toolbar={element("toolbar")}
  />,
  screen,
);
