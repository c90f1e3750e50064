import { createPortal } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useRun } from "../live/useRun";
import { inLineWords, sentence } from "../run/words";
import { FormFault } from "../ui/Banner";
import { Button } from "../ui/Button";
import { copyListing } from "../ui/clipboard";
import { Dialog } from "../ui/Dialog";
import { useStore } from "../ui/store";
import type { AttachableRun } from "./AttachableRun";
import { connectionString, psqlCommand } from "./address";

export const connectTitle = "Connect your own client";

interface Props {
  run: AttachableRun;
  /** Starts the run if need be, and asks for its login. */
  attach(): Promise<boolean>;
  onClose(): void;
}

export function ConnectDialog({ run, attach, onClose }: Props) {
  const { notice, placeInLine } = useRun(run);
  const { login, holdsNew } = useStore(run.attachment);
  const [isAsking, setAsking] = useState(true);
  const ask = async () => {
    setAsking(true);
    await attach();
    setAsking(false);
  };
  // A login that the page has may be over, since a room ends an idle sandbox without a word.
  useLayoutEffect(() => void ask(), []);

  // The box keeps what was clicked until the server has answered.
  const [wanted, setWanted] = useState<boolean>();
  const hold = async (isOn: boolean) => {
    setWanted(isOn);
    await run.command({ op: isOn ? "hold" : "release" });
    setWanted(undefined);
  };

  const connection = !isAsking && login && connectionString(login, location.hostname);
  return createPortal(
    <Dialog title={connectTitle} onClose={onClose}>
      <div class="share connect">
        <p>
          Each connection becomes a lane of this run, named from its <code>application_name</code>. Hold it to step its
          statements by hand.
        </p>
        {connection ? (
          <>
            <Listing label="Connection string" text={connection} />
            <Listing label="psql command" text={psqlCommand(connection)} />
            <p class="aside" role="note">
              {login.local ? (
                <>
                  Only programs on the machine that runs Lockstep can reach this port. Start Lockstep with{" "}
                  <code>--attach-addr</code> to let others in.
                </>
              ) : (
                "The connection is not encrypted."
              )}{" "}
              The password is for this run alone.
            </p>
            <label class="switch">
              <input
                type="checkbox"
                checked={wanted ?? holdsNew}
                onChange={({ currentTarget }) => hold(currentTarget.checked)}
              />
              Hold every client, and new ones from their start
            </label>
          </>
        ) : isAsking ? (
          <p role="status">{placeInLine ? inLineWords(placeInLine) : "Opening a port…"}</p>
        ) : (
          <div class="share-foot">
            <FormFault text={sentence(notice ?? "the run has lost its server, and the password with it")} />
            <Button onClick={ask}>Try again</Button>
          </div>
        )}
      </div>
    </Dialog>,
    document.body,
  );
}

function Listing({ label, text }: { label: string; text: string }) {
  const listing = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState("Copy");
  return (
    <figure>
      <figcaption class="cap">{label}</figcaption>
      <pre ref={listing}>{text}</pre>
      <Button aria-live="polite" onClick={() => listing.current && copyListing(listing.current, setOutcome)}>
        {outcome}
        <span class="sr"> {label}</span>
      </Button>
    </figure>
  );
}
