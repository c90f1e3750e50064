import { writeFileSync } from "node:fs";
import { expect, serve } from "../tests/harness";
import { test as base, type Host, write } from "../tests/sites";
import { engines } from "./engines";
import { startNginx } from "./nginx";
import { Programs } from "./programs";
import { NameProxy } from "./proxy";
import { Visitor } from "./visitor";

export { expect };

export interface Options {
  engine: keyof typeof engines;
  /** https is nginx in front of two replicas, and http is one server with nothing in front. */
  scheme: "https" | "http";
}

/** The origins of Lockstep and of another site, and the proxy through which a browser reaches them. */
interface Network {
  lockstep: string;
  docs: string;
  proxyPort: number;
}

// Neither is localhost, which browsers treat as secure even on plain http.
const lockstepName = "lockstep.test";
const docsName = "docs.test";

const portOf = (url: string) => Number(new URL(url).port);

async function overHTTP(proxy: NameProxy, host: Host, use: (network: Network) => Promise<void>): Promise<void> {
  const network = { lockstep: `http://${lockstepName}:8080`, docs: `http://${docsName}`, proxyPort: proxy.port };
  await serve(["--public-url", network.lockstep, "--origin", network.docs], (url) => {
    proxy.routes.set(`${lockstepName}:8080`, portOf(url)).set(`${docsName}:80`, portOf(host.origin));
    return use(network);
  });
}

async function overHTTPS(proxy: NameProxy, host: Host, use: (network: Network) => Promise<void>): Promise<void> {
  const network = { lockstep: `https://${lockstepName}`, docs: `https://${docsName}`, proxyPort: proxy.port };
  const args = ["--public-url", network.lockstep, "--origin", network.docs, "--trusted-proxy", "127.0.0.1"];
  const inFrontOf = async (first: string, second: string) => {
    const programs = new Programs();
    try {
      const port = await startNginx(programs, {
        lockstep: { name: lockstepName, replicas: [new URL(first).host, new URL(second).host] },
        docs: { name: docsName, address: new URL(host.origin).host },
      });
      proxy.routes.set(`${lockstepName}:443`, port).set(`${docsName}:443`, port);
      await use(network);
    } finally {
      await programs.stop();
    }
  };
  await serve(args, (first) => serve(args, (second) => inFrontOf(first, second)));
}

/** A test's browsers. Each starts with no cookies and nothing stored. */
class Browsers {
  readonly #programs = new Programs();
  readonly #visitors: Visitor[] = [];

  constructor(
    readonly engine: Options["engine"],
    readonly proxyPort: number,
  ) {}

  async start(): Promise<Visitor> {
    const visitor = new Visitor(await engines[this.engine](this.#programs, this.proxyPort));
    this.#visitors.push(visitor);
    await visitor.driver.manage().window().setRect({ width: 1440, height: 1000 });
    return visitor;
  }

  async pageErrors(): Promise<string[]> {
    // One more look collects what the last action set off.
    for (const visitor of this.#visitors) await visitor.texts("title");
    return this.#visitors.flatMap((visitor) => visitor.pageErrors);
  }

  /** Keeps what each browser shows and has logged, beside the test's failure. */
  async saveEvidence(): Promise<void> {
    write(base.info().outputPath("browsers.log"), this.#programs.output.join("\n"));
    for (const [index, { driver }] of this.#visitors.entries()) {
      await driver.switchTo().defaultContent();
      writeFileSync(base.info().outputPath(`browser-${index + 1}.png`), await driver.takeScreenshot(), "base64");
    }
  }

  stop(): Promise<void> {
    return this.#programs.stop();
  }
}

export const test = base.extend<{ browsers: Browsers; visitor: Visitor }, Options & { network: Network }>({
  engine: ["firefox", { scope: "worker", option: true }],
  scheme: ["https", { scope: "worker", option: true }],

  network: [
    async ({ scheme, host }, use) => {
      const proxy = new NameProxy();
      await proxy.start();
      await (scheme === "https" ? overHTTPS : overHTTP)(proxy, host, use).finally(() => proxy.stop());
    },
    { scope: "worker" },
  ],

  browsers: async ({ engine, network }, use) => {
    const browsers = new Browsers(engine, network.proxyPort);
    await use(browsers);
    try {
      expect.soft(await browsers.pageErrors(), "errors in the pages").toEqual([]);
      if (base.info().errors.length > 0) await browsers.saveEvidence();
    } finally {
      await browsers.stop();
    }
  },

  visitor: async ({ browsers }, use) => use(await browsers.start()),
});
