// The files that `lockstep export` writes beside embed.js. server/export/embedding.go writes them.

import type { Index, IndexedFile, IndexedScenario, RecordedRun } from "../generated/export";

const version = 1;

/** The file that build-embed.js made of live.ts. */
declare const LIVE_SCRIPT: string;

/** The export that a script came from. Each of its files is fetched once. */
export class Export {
  readonly #texts = new Map<string, Promise<string>>();

  constructor(readonly scriptURL: string) {}

  async files(): Promise<IndexedFile[]> {
    // Only the index keeps its name from one export to the next.
    return (await this.#data<Index>("embed.json", "no-cache")).files;
  }

  run(scenario: IndexedScenario): Promise<RecordedRun> {
    return this.#data(scenario.run, "default");
  }

  urlOf(name: string): URL {
    return new URL(name, this.scriptURL);
  }

  live(): Promise<typeof import("./live")> {
    // It is named by its content, so an export by another version of Lockstep takes it away.
    return import(this.urlOf(LIVE_SCRIPT).href).catch(() => {
      throw new Error("Its script could not be loaded. Reload this page.");
    });
  }

  async #data<T>(name: string, cache: RequestCache): Promise<T> {
    const text = this.#texts.get(name) ?? this.#fetch(name, cache);
    this.#texts.set(name, text);
    const data = JSON.parse(await text);
    if (data.version !== version) throw new Error(`${name} is of version ${data.version}, not ${version}`);
    return data;
  }

  async #fetch(name: string, cache: RequestCache): Promise<string> {
    const response = await fetch(this.urlOf(name), { cache });
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
    return response.text();
  }
}
