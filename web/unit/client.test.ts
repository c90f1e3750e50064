import { expect, test } from "@playwright/test";
import { AttachableRun } from "../src/attach/AttachableRun";
import { LessonRun } from "../src/lesson/LessonRun";
import { RunClient } from "../src/live/client";
import { SharedRun } from "../src/room/SharedRun";
import { answered, blocked, ready } from "./frames";

/** The far end of each websocket that the client opens. A test says what comes from it. */
let peers = [];

class Peer {
  static CONNECTING = 0;
  readyState = 1;
  ops = [];

  constructor(url) {
    this.url = url;
    peers.push(this);
  }

  send(text) {
    this.ops.push(JSON.parse(text));
  }

  close() {
    this.readyState = 3;
  }

  /** Each frame is an event of its own, as in a browser. */
  async say(...frames) {
    for (const frame of frames) {
      await new Promise(setImmediate);
      this.onmessage?.({ data: JSON.stringify(frame) });
    }
    await new Promise(setImmediate);
  }

  /** Sends the frames, and then `done` for the last op. */
  async answer(...frames) {
    await this.say(...frames);
    await this.say({ type: "done", id: this.ops.at(-1).id });
  }
}

test.beforeEach(() => {
  peers = [];
  Object.assign(globalThis, { WebSocket: Peer, document: { hidden: false }, location: { href: "http://127.0.0.1/" } });
});

/** A client that has lost its server goes on asking for it. */
const clients = [];
const closedAfter = (client) => clients[clients.push(client) - 1];
test.afterEach(() => {
  for (const client of clients.splice(0)) client.close();
});

const send = { op: "send", session: "A", sql: "SELECT 1" };
const queue = [{ id: 1, session: "B", sql: "SELECT 3" }];
const history = [...answered(1, "A", "1"), ...blocked(2, "B"), { type: "queue", queue }];
const moves = [
  { session: "A", sql: "SELECT 1" },
  { session: "B", sql: "LOCK" },
];

/** A live run in which B waits and has SQL queued. */
async function waitingClient() {
  const client = closedAfter(new RunClient({ url: "/ws" }));
  expect(peers).toEqual([]);
  const taken = client.act(send);
  await peers[0].say(ready);
  await peers[0].answer(...history);
  expect(await taken).toBe(true);
  return client;
}

test("a refusal goes to the op that has its id", async () => {
  const client = await waitingClient();
  const file = client.markdown();
  await peers[0].say();
  expect(client.state.isPending).toBe(false);
  const taken = client.act(send);
  const [copying, sending] = peers[0].ops.slice(1);
  await peers[0].say(
    { type: "refused", id: sending.id, message: "no" },
    { type: "markdown", id: copying.id, text: "#" },
  );
  expect(await taken).toBe(false);
  expect(await file).toMatchObject({ text: "#" });
  expect(client.state.notice).toBe("no");
});

for (const [status, end] of Object.entries({
  lost: (peer) => peer.onclose(),
  paused: (peer) => peer.say({ type: "refused", message: "unused", fatal: true, idle: true }),
})) {
  test(`a ${status} run is replayed with its queue before the next op`, async () => {
    const client = await waitingClient();
    await end(peers[0]);
    expect(client.state).toMatchObject({ status, run: { queue } });
    const taken = client.act(send);
    await peers[1].say(ready);
    expect(client.state.run.rows).toHaveLength(2);
    await peers[1].answer(...history);
    await peers[1].answer();
    expect(peers[1].ops).toMatchObject([{ op: "replay", moves, queued: queue }, send]);
    expect(await taken).toBe(true);
    expect(client.state).toMatchObject({ status: "live", notice: undefined, isPending: false });
  });
}

test("SQL is taken out of the queue while there is no server", async () => {
  const client = await waitingClient();
  client.pause();
  client.unqueue(1);
  void client.replay();
  await peers[1].say(ready);
  expect(peers[1].ops).toMatchObject([{ op: "replay", queued: [] }]);
});

test("acting in the past replays up to there on the same socket, and says what differed", async () => {
  const client = await waitingClient();
  client.goTo(1);
  void client.act(send);
  await peers[0].answer(ready);
  await peers[0].answer(...answered(1, "A", "other"));
  expect(peers[0].ops.slice(1)).toMatchObject([{ op: "reset" }, { op: "replay", moves: [moves[0]], queued: [] }, send]);
  expect(client.state.notice).toContain("The replay differs at step 1.");
});

test("a replay that is refused sends nothing more, and shows how far it got", async () => {
  const client = await waitingClient();
  client.pause();
  const taken = client.act(send);
  await peers[1].say(ready, ...answered(1, "A", "1"), { type: "refused", id: 1, message: "no such step" });
  expect(await taken).toBe(false);
  expect(peers[1].ops).toHaveLength(1);
  expect(client.state.run.rows).toHaveLength(1);
  expect(client.state.notice).toContain("step 2");
});

test("a connection that drops during a replay keeps the whole history", async () => {
  const client = await waitingClient();
  client.pause();
  const replayed = client.replay();
  await peers[1].say(ready, ...answered(1, "A", "1"));
  peers[1].onclose();
  expect(await replayed).toBe(false);
  expect(client.state).toMatchObject({ status: "lost", run: { rows: [{}, {}], queue } });
});

test("a run comes back by itself once the server answers, with what was being replayed", async () => {
  const client = await waitingClient();
  void client.replay(0, ["B"]);
  peers[0].onclose();
  await expect.poll(() => peers[1]?.url).toBe("ws://127.0.0.1/ws/probe?beat=1");
  peers[1].onclose();
  await expect.poll(() => peers.length).toBe(3);
  expect(client.state.status).toBe("lost");
  await peers[2].say({ type: "beat" });
  await peers[3].say(ready);
  await peers[3].answer(...answered(1, "B", "1"));
  expect(peers[3].ops).toMatchObject([{ op: "replay", moves: ["B"] }]);
  expect(client.state).toMatchObject({ status: "live", notice: undefined, run: { rows: [{}] } });
});

test("a hidden page takes no sandbox when the server is back", async () => {
  const client = await waitingClient();
  document.hidden = true;
  peers[0].onclose();
  await expect.poll(() => peers.length).toBe(2);
  await peers[1].say({ type: "beat" });
  expect([client.state.status, peers.length]).toEqual(["paused", 2]);
});

test("in line, the recording is shown, and the live run takes over where the reader is", async () => {
  const client = closedAfter(new LessonRun({ url: "/ws" }));
  void client.act({ op: "step", session: "A" });
  await peers[0].say({ type: "in_line", place: 1 }, { type: "recording", frames: [ready, ...history] });
  expect(client.state).toMatchObject({ status: "recorded", place: 1, isPending: false });
  await peers[0].say(ready);
  await peers[0].answer(...answered(1, "A", "1"));
  expect(peers[0].ops).toMatchObject([{ op: "replay", moves: [moves[0]] }]);
  expect(client.state).toMatchObject({ status: "live", placeInLine: undefined });
});

test("a recording opens no socket, whatever is asked of it", async () => {
  const client = closedAfter(new RunClient({ url: "/ws", recording: [ready, ...history] }));
  expect(await client.act(send)).toBe(false);
  client.goTo(1);
  client.startOver();
  expect(client.state).toMatchObject({ status: "recorded", place: 0 });
  expect(peers).toEqual([]);
});

test.describe("a room's run", () => {
  async function sharedClient() {
    const client = closedAfter(new SharedRun("/ws"));
    await peers[0].say(ready, ...history);
    expect(client.state.run.rows).toEqual([]);
    await peers[0].say({ type: "caught_up" });
    expect(client.state).toMatchObject({ status: "live", run: { rows: [{}, {}] } });
    return client;
  }

  test("connects again by itself, and replays nothing", async () => {
    const client = await sharedClient();
    peers[0].onclose();
    expect(await client.act(send)).toBe(false);
    expect(client.state.notice).toContain("There is no connection");
    await expect.poll(() => peers.length).toBe(2);
    await peers[1].say(ready, ...history, ...answered(3, "A", "3"), { type: "caught_up" });
    expect(client.state).toMatchObject({ status: "live", notice: undefined, run: { rows: [{}, {}, {}] } });
    expect(peers[1].ops).toEqual([]);
  });

  test("lets a later replay take over from one under way, without a notice", async () => {
    const client = await sharedClient();
    const first = client.replay(0, ["A", "B"]);
    await peers[0].answer(ready);
    const abandoned = peers[0].ops.at(-1);
    const second = client.replay(0, ["B", "B:wait"]);
    await peers[0].answer({ type: "refused", id: abandoned.id, message: "abandoned" }, ready);
    await peers[0].answer(...answered(1, "B", "1"));
    expect([await first, await second]).toEqual([false, true]);
    expect(peers[0].ops.at(-1).moves).toEqual(["B", "B:wait"]);
    expect(client.state).toMatchObject({ status: "live", notice: undefined });
  });
});

test("a pause while starting over does not bring the old run back", async () => {
  const client = await waitingClient();
  client.startOver();
  client.pause();
  expect(client.state.status).toBe("idle");
  expect(client.state.run.rows).toEqual([]);
});

test("a client's steps are shown in batches, and none is lost with the connection", async () => {
  const client = closedAfter(new AttachableRun({ url: "/ws" }));
  void client.replay();
  await peers[0].say(ready, { type: "clients", clients: [{ session: "psql" }] });
  const arrive = (turn) => {
    for (const frame of answered(turn, "psql", "1")) peers[0].onmessage({ data: JSON.stringify(frame) });
  };
  arrive(1);
  arrive(2);
  expect(client.state.run.rows).toHaveLength(0);
  await expect.poll(() => client.state.run.rows.length).toBe(2);
  arrive(3);
  peers[0].onclose();
  expect([client.state.status, client.state.run.rows.length]).toEqual(["lost", 3]);
});
