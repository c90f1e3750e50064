import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";

// SOCKS 5, as in RFC 1928.
const noAuthentication = Buffer.from([5, 0]);
const byName = 3;
const reply = (code: number) => Buffer.from([5, code, 0, 1, 0, 0, 0, 0, 0, 0]);
const granted = reply(0);
const notAllowed = reply(2);

/**
 * The browsers' whole network: a SOCKS proxy that leads a few names to ports on loopback, and refuses all others.
 * Unlike an HTTP proxy it changes no byte of a request.
 */
export class NameProxy {
  /** From `name:port` to a port on loopback. */
  readonly routes = new Map<string, number>();
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (client) => {
    this.#sockets.add(client);
    client.on("close", () => this.#sockets.delete(client));
    client.on("error", () => client.destroy());
    // A client waits for each answer, so each of its two messages comes alone.
    client.once("data", () => {
      client.write(noAuthentication);
      client.once("data", (request) => this.#connect(client, request));
    });
  });

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  async start(): Promise<void> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
  }

  stop(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #connect(client: Socket, request: Buffer): void {
    const address = `${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`;
    const port = request[3] === byName ? this.routes.get(address) : undefined;
    if (port === undefined) {
      client.end(notAllowed);
      return;
    }
    client.write(granted);
    // An error closes both ends, which is how the browser learns of it.
    pipeline(client, connect({ host: "127.0.0.1", port, noDelay: true }), client, () => {});
  }
}
