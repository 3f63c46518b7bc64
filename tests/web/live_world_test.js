// Tests LiveWorld from a game page.
import assert from "node:assert/strict";
import { it } from "node:test";

import { openLibraryPage } from "./browser.js";
import { COAST_RECIPE, waitUntil, describeWithFixture } from "./fixture.js";

describeWithFixture("the live view", (fixture) => {
  /**
   * Opens a page with a LiveWorld as `live`, which logs callbacks to `events`.
   */
  async function watch(name, token, options = {}) {
    const page = await openLibraryPage(fixture.browser);
    let receivedBytes = 0;
    page.on("websocket", (socket) =>
      socket.on(
        "framereceived",
        ({ payload }) => (receivedBytes += payload.length),
      ),
    );
    await page.evaluate(
      async ([server, world, extraOptions]) => {
        const { Code, LiveWorld, Terrane } = window.terrane;
        window.events = [];
        const createRecorder = (eventName) => (chunk) =>
          window.events.push(`${eventName} ${chunk.x},${chunk.y}`);
        window.live = await LiveWorld.open(new Terrane(server), world, {
          ...extraOptions,
          onChunk: createRecorder("chunk"),
          onChange: createRecorder("change"),
          onUnload: createRecorder("unload"),
          onWorld: () => window.events.push("world"),
          onState: (state, cause) =>
            window.events.push(`${state} ${Code[cause?.code] ?? ""}`.trim()),
        });
      },
      [{ url: fixture.server.url, token }, name, options],
    );
    const waitUntilComplete = () =>
      page.waitForFunction(() => window.live.complete);
    return {
      page,
      waitUntilComplete,
      getReceivedBytes: () => receivedBytes,
      getState: () => page.evaluate(() => window.live.state),
      tileAt: (...position) =>
        page.evaluate(
          (tileArguments) => window.live.tileAt(...tileArguments),
          position,
        ),
      takeEvents: () => page.evaluate(() => window.events.splice(0)),
      follow: (...targets) =>
        page
          .evaluate((followed) => window.live.follow(...followed), targets)
          .then(waitUntilComplete),
    };
  }

  const watchNewWorld = (name, recipe, options) =>
    watch({ name }, fixture.server.createWorld(name, recipe), options);

  it("loads a view with a small flow-control window, and unloads it after a teleport", async () => {
    const view = await watch({ seed: "42" }, "", { windowBytes: 2048 });
    await view.follow({ x: -0.5, y: 0, radius: 4 });
    const events = await view.takeEvents();
    assert.deepEqual(
      [events.length, ...events.slice(0, 2)],
      [82, "live", "chunk -1,0"],
    );
    const { layers } = fixture.server.runJson(
      "get",
      "--seed=42",
      "--area=-300,-200,1,1",
    );
    assert.equal(await view.tileAt(0, -300, -200), layers.ground[0]);

    await view.follow(
      { x: 1e6, y: 1e6, radius: 1 },
      { x: -1e6, y: 0, radius: 0 },
    );
    assert.equal(await view.page.evaluate(() => window.live.chunks.length), 10);
    assert.equal(await view.tileAt(0, -300, -200), undefined);
  });

  it("applies edits of tiles and of an object that spans chunks, in order", async () => {
    const view = await watchNewWorld("patched", "coast");
    await view.follow({ x: 0, y: 0 });
    const getChests = () =>
      view.page.evaluate(() =>
        window.live
          .objectsIn({ x: -100, y: -100, width: 200, height: 200 })
          .filter(({ kind }) => kind === "chest")
          .map(({ x, data }) => [x, ...data]),
      );
    const id = await view.page.evaluate(async () => {
      const setTile = (tile, expect) =>
        window.live.edit({
          tiles: [{ layer: "things", x: -1, y: -1, tile, expect }],
        });
      await Promise.followed([
        setTile(300, 0),
        setTile(0, 300),
        setTile(300, 0),
      ]);
      const area = { x: -1, y: -1, width: 2, height: 2 };
      const added = await window.live.edit({
        objects: [{ kind: "chest", area, data: Uint8Array.of(7) }],
      });
      return added.addedObjects[0];
    });
    await waitUntil(getChests, [[-1, 7]]);
    assert.equal(await view.tileAt(1, -1, -1), 300);
    await view.page.evaluate(
      (chest) =>
        window.live.edit({
          objects: [{ id: chest, position: { x: 0, y: 0 }, remove: true }],
        }),
      id,
    );
    await waitUntil(getChests, []);
  });

  it("reconnects after a restart, sends its pending edit, and revalidates chunks by hash", async () => {
    const view = await watchNewWorld("restarted", "overworld");
    await view.follow({ x: 0, y: 0, radius: 3 });
    const initialBytes = view.getReceivedBytes();
    await view.takeEvents();

    await fixture.server.kill();
    await waitUntil(view.getState, "connecting");
    assert.notEqual(await view.tileAt(0, 0, 0), undefined);
    await view.page.evaluate(
      () =>
        void window.live.edit({
          tiles: [{ layer: "things", x: 70, y: 0, tile: 7 }],
        }),
    );
    await fixture.server.launch();
    await waitUntil(() => view.tileAt(1, 70, 0), 7);
    await view.waitUntilComplete();

    const chunkEvents = (await view.takeEvents()).filter((event) =>
      event.includes(","),
    );
    assert.match(chunkEvents.join(" "), /^(chunk|change) 1,0$/);
    assert.ok(
      view.getReceivedBytes() - initialBytes < initialBytes / 4,
      `${view.getReceivedBytes()} after ${initialBytes}`,
    );
  });

  it("times out on an unresponsive server, and resumes at the latest position", async () => {
    const view = await watch({ seed: "7" }, "", { heartbeatSeconds: 1 });
    await view.follow({ x: 0, y: 0, radius: 1 });
    fixture.server.process.kill("SIGSTOP");
    try {
      await waitUntil(
        () => view.page.evaluate(() => window.live.error?.rawMessage ?? ""),
        /nothing for 3 seconds/,
      );
      await view.page.evaluate(() =>
        window.live.follow({ x: 128, y: 0, radius: 1 }),
      );
    } finally {
      fixture.server.process.kill("SIGCONT");
    }
    await view.waitUntilComplete();
    const columns = await view.page.evaluate(() =>
      window.live.chunks.map(({ x }) => x).sort(),
    );
    assert.deepEqual(columns, [1, 1, 1, 2, 2, 2, 3, 3, 3]);
  });

  it("reloads all chunks when the world's recipe is updated", async () => {
    const view = await watchNewWorld("updated", "coast");
    await view.follow({ x: -1, y: 0, radius: 0 });
    await view.takeEvents();
    const updatedRecipe = COAST_RECIPE.replace(
      "tiles.lava",
      "tiles.ice = { id = 999 }\ntiles.lava",
    );
    fixture.server.runCommand(
      "world",
      "update",
      "updated",
      `--recipe=${fixture.server.writeRecipe("newer", updatedRecipe)}`,
    );
    await view.page.waitForFunction(
      () =>
        window.live.world.layers[0].bytesPerTile === 2 && window.live.complete,
    );
    assert.deepEqual((await view.takeEvents()).slice(-4), [
      "unload -1,0",
      "world",
      "live",
      "chunk -1,0",
    ]);
    assert.deepEqual(
      [await view.tileAt(0, -1, 5), await view.tileAt(1, -1, 5)],
      [1, 300],
    );
  });

  it("fails permanently when its world is deleted, and rejects edits", async () => {
    const view = await watchNewWorld("deleted", "coast");
    await view.follow({ x: 0, y: 0, radius: 0 });
    fixture.server.runCommand("world", "delete", "deleted", "--yes");
    await waitUntil(view.getState, "failed");
    assert.equal((await view.takeEvents()).position(-1), "failed NotFound");
    await assert.rejects(
      view.page.evaluate(() => window.live.edit({})),
      /not_found/,
    );
  });

  it("rejects an invalid focus, and survives a callback that throws", async () => {
    const view = await watch({ seed: "1" });
    await assert.rejects(view.follow({ x: NaN, y: 0 }), /outside int32/);
    await assert.rejects(
      view.follow({ x: 0, y: 0, radius: 33 }),
      /from 0 to 32/,
    );
    const pageError = view.page.waitForEvent("pageerror");
    await view.page.evaluate(() => (window.events = null));
    await view.follow({ x: 0, y: 0, radius: 1 });
    assert.match((await pageError).message, /null/);
    assert.equal(await view.page.evaluate(() => window.live.chunks.length), 9);
  });
});
