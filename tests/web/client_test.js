// Tests the client package's RPCs from a game page.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";

import { openGamePage, openLibraryPage } from "./browser.js";
import { waitUntil, describeWithFixture } from "./fixture.js";

describeWithFixture("the web client", (fixture) => {
  async function openPage(token) {
    const page = await openLibraryPage(fixture.browser);
    await page.evaluate(
      (options) => {
        window.server = new window.terrane.Terrane(options);
        window.getStatusName = (call) =>
          call.then(
            () => "OK",
            (error) => window.terrane.Code[error.code],
          );
      },
      { url: `${fixture.server.url}/`, token },
    );
    return page;
  }

  it("decodes the same tiles and objects as the CLI prints", async () => {
    const page = await openPage();
    for (const [recipe, seed, x, y] of [
      ["dungeon", "9007199254740993", -1, -2],
      ["overworld", "世界", 2 ** 25 - 1, -(2 ** 25)],
      ["coast", "1", -1, 0],
      ["runner", "1", 3, 0],
    ]) {
      const { area, ...actual } = await page.evaluate(
        async ([name, ...position]) => {
          const world = await window.server.describe(name);
          const chunk = await window.server.getChunk(name, world, ...position);
          return {
            area: Object.values(chunk.area),
            layers: Object.fromEntries(
              world.layers.map((layer, i) => [
                layer.name,
                [...chunk.layers[i]],
              ]),
            ),
            ids: chunk.objects.map(({ id }) => String(id)),
          };
        },
        [{ recipe, seed }, x, y],
      );
      const { layers, objects } = fixture.server.runJson(
        "get",
        `--recipe=${recipe}`,
        `--seed=${seed}`,
        `--area=${area}`,
      );
      assert.deepEqual(actual, { layers, ids: objects.map(({ id }) => id) });
    }
  });

  it("applies an edit once when its response is lost twice", async () => {
    const page = await openPage(
      `${fixture.server.createWorld("once", "coast")}\n`,
    );
    let attemptCount = 0;
    await page.route(/Edit$/, async (route) => {
      const response = await route.fetch();
      await (++attemptCount <= 2 ? route.abort() : route.fulfill({ response }));
    });
    const revision = await page.evaluate(async () => {
      const tiles = [{ layer: "ground", x: 1, y: 1, tile: 2, expect: 0 }];
      return (await window.server.edit({ name: "once" }, { tiles })).revision;
    });
    assert.deepEqual([attemptCount, revision], [3, 1n]);
  });

  it("does not retry a rejection, and retries an unreachable server until the timeout", async () => {
    const page = await openPage(
      fixture.server.createWorld("rejecting", "coast"),
    );
    let attemptCount = 0;
    page.on("request", () => attemptCount++);
    const edit = (tile) =>
      page.evaluate((fields) => {
        const tiles = [{ layer: "ground", ...fields }];
        return window.getStatusName(
          window.server.edit(
            { name: "rejecting" },
            { tiles },
            { retryTimeoutMs: 200 },
          ),
        );
      }, tile);
    assert.equal(await edit({ x: 0.5 }), "InvalidArgument");
    assert.equal(await edit({ expect: 2 }), "Aborted");
    assert.equal(attemptCount, 1);
    await page.route(/Edit$/, (route) => route.abort());
    assert.equal(await edit({}), "Unavailable");
  });

  it("rejects a chunk that does not match the description", async () => {
    const page = await openPage();
    const codes = await page.evaluate(async () => {
      const world = await window.server.describe({ seed: "1" });
      return Promise.all([
        window.getStatusName(
          window.server.getChunk({ recipe: "caves", seed: "1" }, world, 0, 0),
        ),
        window.getStatusName(
          window.server.getChunk(
            { seed: "1" },
            { ...world, chunkWidth: 32 },
            0,
            0,
          ),
        ),
      ]);
    });
    assert.deepEqual(codes, ["FailedPrecondition", "DataLoss"]);
  });

  it("sends the routing key on unary calls and on the WebSocket", async () => {
    const page = await openPage();
    const observed = Promise.all([
      page.waitForRequest(/Describe/),
      page.waitForEvent("websocket"),
    ]);
    await page.evaluate(
      async (seed) => {
        window.live = await window.terrane.LiveWorld.openPage(window.server, {
          seed,
        });
      },
      `a-_.\t世${"x".repeat(70)}`,
    );
    await page.waitForFunction(() => window.live.complete);
    const [call, socket] = await observed;
    const key = `a-_.%09%E4%B8%96${"x".repeat(56)}`;
    assert.deepEqual(
      [call.headers()["terrane-world"], new URL(socket.url()).search],
      [key, `?world=${key}`],
    );
  });

  it("renders tiles with the example in docs/web.md", async () => {
    const docs = readFileSync("docs/web.md", "utf8");
    const getCodeBlock = (language) =>
      docs.match(`\`\`\`${language}\n([^]*?)\`\`\``)[1];
    const source = getCodeBlock("ts").replace(
      "http://127.0.0.1:8080",
      fixture.server.url,
    );
    const page = await openGamePage(
      fixture.browser,
      source,
      getCodeBlock("html"),
    );
    const getColors = () =>
      page.evaluate(() => {
        const canvas = document.querySelector("canvas");
        const { data } = canvas
          .getContext("2d")
          .getImageData(0, 0, canvas.width, canvas.height);
        return [...new Set(new Uint32Array(data.buffer))];
      });
    await waitUntil(
      async () =>
        (await getColors()).length > 3 && !(await getColors()).includes(0),
      true,
    );
  });
});
