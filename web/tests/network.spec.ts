import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { test as inRoom } from "./classroom";
import { expect } from "./harness";
import { block, test } from "./player";

/** The way to a server. While it is cut nothing passes, and no connection is closed. */
async function wayTo(server: string, use: (way: { url: string; cut(): void; mend(): void }) => Promise<void>) {
  const { hostname, port } = new URL(server);
  const sockets: Socket[] = [];
  let isCut = false;
  const proxy = createServer((near) => {
    const far = connect(Number(port), hostname);
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    if (!isCut) near.pipe(far).pipe(near);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.unpipe();
  };
  const destroyAll = () => {
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  const mend = () => {
    isCut = false;
    destroyAll();
  };
  try {
    await use({ url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`, cut, mend });
  } finally {
    proxy.close();
    destroyAll();
  }
}

test("a silent cut is noticed within 10 seconds, and the run comes back by itself", ({ page, learner, fixtures }) =>
  wayTo(fixtures, async ({ url, cut, mend }) => {
    await learner.open(`${url}/s/lock`, 4);
    await learner.input("A").fill("SELECT 'half typed");
    cut();
    await expect(page.locator(".status")).toHaveText("Disconnected", { timeout: 10_000 });
    await expect(page.getByRole("alert")).toContainText("Your history is kept.");
    mend();
    await expect(page.locator(".status")).toContainText("Live");
    await expect(page.getByRole("alert")).toHaveCount(0);
    await expect(learner.head("B")).toContainText("Waiting for A");
    await expect(learner.input("A")).toHaveValue("SELECT 'half typed");
    await learner.step(2);
  }));

test("a run that is only quiet keeps its socket", async ({ page, learner }) => {
  let [sockets, beats] = [0, 0];
  page.on("websocket", (socket) => {
    sockets++;
    socket.on("framereceived", ({ payload }) => payload === '{"type":"beat"}' && beats++);
  });
  await learner.open("/s/lock", 1);
  await expect.poll(() => beats).toBe(5);
  await learner.step();
  expect(sockets).toBe(1);
});

inRoom("a learner in a room is told of a silent cut, and catches up", async ({ classroom }) => {
  const trainer = await classroom.open();
  await trainer.lead("Follow", "One worker at a time");
  await wayTo(classroom.server.url, async ({ url, cut, mend }) => {
    classroom.url = classroom.url.replace(classroom.server.url, url);
    const ada = await classroom.join("Ada");
    await trainer.step();
    await expect(ada.rows).toHaveCount(1);
    cut();
    await expect(ada.page.getByText("Reconnecting… Your place is kept.")).toBeVisible({ timeout: 10_000 });
    await trainer.step();
    mend();
    await expect(ada.rows).toHaveCount(2);
    await ada.vote("False");
  });
});

test("the editor is checked once the server is back", async ({ page, player }) => {
  await player.open();
  await page.route("/play/parse*", (route) => route.fulfill({ body: "<h1>A proxy's page</h1>" }));
  await player.editor.fill(block("A> SELECT 1;"));
  await expect(player.reading).toContainText("The server cannot be reached");
  await page.unroute("/play/parse*");
  await expect(player.reading).toHaveText("1 session · 1 step");
});
