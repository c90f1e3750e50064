// PostgreSQL's isolation specs: telling one from other text, and what the server makes of it.

import { isTooLarge } from "../share/link";
import { siteSocketURL, siteURL } from "../ui/site";
import type { Fault } from "./reading";

/** Enough of a file to see that it is past the limit. */
const maxReadBytes = 2 * 2 ** 20 + 4;

export interface Spec {
  /** The file's name less `.spec`, or empty for pasted text. */
  name: string;
  text: string;
  permutation: number;
}

/** The JSON of server/specs.go. */
export interface SpecReading {
  fault?: Fault;
  permutations?: string[];
  more?: boolean;
}

export function looksLikeSpec(text: string): boolean {
  return (
    /^[ \t]*session[ \t]+\S/m.test(text) && /\bstep[ \t][^\n{]{1,200}\s{0,200}\{/.test(text) && !/^```/m.test(text)
  );
}

export async function specInFile(file: File): Promise<Spec> {
  const bytes = new Uint8Array(await file.slice(0, maxReadBytes).arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  return { name: file.name.replace(/\.spec$/, ""), text: new TextDecoder(encoding).decode(bytes), permutation: 1 };
}

export async function readSpec(text: string): Promise<SpecReading> {
  if (!text.trim()) return {};
  if (isTooLarge(text)) return { fault: { message: "The spec is larger than 1 MiB; shorten it." } };
  try {
    return await (await fetch(siteURL("play/spec"), { method: "POST", body: text })).json();
  } catch {
    return { fault: { message: "The server cannot be reached, so the spec is not checked." } };
  }
}

interface ImportListener {
  onPlace(place: number): void;
  onScenario(markdown: string): void;
  onFault(fault: Fault): void;
}

/** Has the server run a permutation and write it down. Gives the means to call that off. */
export function importSpec({ name, text, permutation }: Spec, listener: ImportListener): () => void {
  const socket = new WebSocket(siteSocketURL("ws/spec"));
  const stop = () => {
    socket.onmessage = null;
    socket.onclose = null;
    // Closing a socket that is still opening would be logged as an error.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  };
  socket.onopen = () => socket.send(JSON.stringify({ op: "import", spec: text, name, permutation }));
  socket.onclose = () => listener.onFault({ message: "The connection to the server was lost." });
  socket.onmessage = ({ data }) => {
    const frame = JSON.parse(data);
    if (frame.type === "in_line") listener.onPlace(frame.place);
    if (frame.type !== "markdown" && frame.type !== "refused") return;
    stop();
    if (frame.type === "markdown") listener.onScenario(frame.text);
    else listener.onFault(frame);
  };
  return stop;
}
