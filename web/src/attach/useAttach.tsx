import { useState } from "preact/hooks";
import type { Lane } from "../stage/lanes";
import { Banner } from "../ui/Banner";
import { Link } from "../ui/Button";
import { MenuItem } from "../ui/Menu";
import { useStore } from "../ui/store";
import type { AttachableRun } from "./AttachableRun";
import { ClientControls } from "./ClientControls";
import { ConnectDialog, connectTitle } from "./ConnectDialog";

const lossWords = {
  connections:
    "A fresh server has disconnected your clients. Any lanes they had are ordinary now, and the password stays.",
  login: "Your clients need a new password. They are disconnected, and any lanes they had are ordinary now.",
};

/** The parts that a screen needs for a person's own clients. */
export function useAttach(run: AttachableRun, attach = run.attach) {
  const attachment = useStore(run.attachment);
  const { clients, loss } = attachment;
  const [isOpen, setOpen] = useState(false);
  const open = () => setOpen(true);
  return {
    attachment,
    open,
    menuItem: <MenuItem onClick={open}>{connectTitle}</MenuItem>,
    dialog: isOpen && <ConnectDialog run={run} attach={attach} onClose={() => setOpen(false)} />,
    banner: loss && (
      <Banner tone="calm" text={lossWords[loss]} onDismiss={() => run.attachment.set({ loss: undefined })}>
        {loss === "login" && <Link onClick={open}>Connect again</Link>}
      </Banner>
    ),
    /** Nothing if the lane is not a client's. */
    controlsFor(lane: Lane) {
      const client = clients.find(({ session }) => session === lane.name);
      return client && <ClientControls run={run} lane={lane} client={client} />;
    },
  };
}
