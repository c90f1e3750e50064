import { AttachableRun } from "../attach/AttachableRun";
import { element, pageData, takeOver } from "../ui/element";
import { siteURL } from "../ui/site";
import { openAddress } from "./address";
import { Playground } from "./Playground";

// Pasting another link over this one changes only the fragment, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

const opened = await openAddress(location);
const client = new AttachableRun({ url: siteURL("ws?tables=1") });
// The browser may keep the page for Back. It should hold no sandbox meanwhile.
addEventListener("pagehide", () => client.pause());
element("screen").className = "";
takeOver(
  element("screen"),
  <Playground
    opened={opened}
    client={client}
    commands={pageData("commands")}
    whyNoPooler={pageData("why-no-pooler")}
  />,
);
