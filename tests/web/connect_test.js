// Tests the HTTP port with the stock Connect client, from another origin.
import assert from "node:assert/strict";
import { it } from "node:test";

import { openGamePage } from "./browser.js";
import { describeWithFixture } from "./fixture.js";

const STOCK_CLIENT = `
  import { createClient } from "@connectrpc/connect";
  import { createConnectTransport } from "@connectrpc/connect-web";
  import { ChunkService } from "./client/web/src/gen/terrane/v1/chunk_service_pb.js";
  window.connect = (options) => createClient(ChunkService, createConnectTransport(options));
`;
const ENCODING_NONE = 2;
const [INVALID_ARGUMENT, NOT_FOUND, OUT_OF_RANGE] = [3, 5, 11];

describeWithFixture("the stock Connect client", (fixture) => {
  async function openPage(options) {
    const page = await openGamePage(fixture.browser, STOCK_CLIENT);
    await page.evaluate(
      (clientOptions) => (window.client = window.connect(clientOptions)),
      {
        baseUrl: fixture.server.url,
        ...options,
      },
    );
    return page;
  }

  for (const useBinaryFormat of [false, true]) {
    const format = useBinaryFormat ? "binary" : "JSON";

    for (const method of ["POST", "GET"]) {
      it(`gets a chunk, and an error, by ${method} in ${format}`, async () => {
        const page = await openPage({
          useBinaryFormat,
          useHttpGet: method === "GET",
        });
        const observedRequest = page.waitForRequest(/GetChunk/);
        const [tiles, rejection] = await page.evaluate(async (encoding) => {
          const world = { seed: "世界 & +=?" };
          const { chunk } = await window.client.getChunk({
            world,
            x: -1,
            y: 2,
            encoding,
          });
          const error = await window.client
            .getChunk({ world: { ...world, recipe: "iland" } })
            .catch((caught) => caught);
          return [
            [...chunk.tiles],
            { code: error.code, message: error.rawMessage },
          ];
        }, ENCODING_NONE);
        const { layers } = fixture.server.runJson(
          "get",
          "--seed=世界 & +=?",
          "--area=-64,128,64,64",
        );
        assert.equal((await observedRequest).method(), method);
        assert.deepEqual(tiles, [...layers.ground, ...layers.things]);
        assert.equal(rejection.code, NOT_FOUND);
        assert.match(rejection.message, /iland/);
      });
    }

    it(`reads the GetChunks stream, and its errors, in ${format}`, async () => {
      const page = await openPage({ useBinaryFormat });
      const readPositions = (request) =>
        page.evaluate(async (area) => {
          const positions = [];
          try {
            for await (const { chunks } of window.client.getChunks(area)) {
              positions.push(...chunks.map(({ x, y }) => [x, y]));
            }
          } catch (error) {
            return error.code;
          }
          return positions;
        }, request);
      const world = { seed: "42" };
      assert.deepEqual(
        await readPositions({ world, x: -15, y: -15, width: 30, height: 30 }),
        Array.from({ length: 900 }, (_, i) => [
          (i % 30) - 15,
          Math.floor(i / 30) - 15,
        ]),
      );
      assert.equal(await readPositions({ world }), INVALID_ARGUMENT);
      assert.equal(
        await readPositions({
          world: { ...world, recipe: "island" },
          width: 9,
          height: 9,
        }),
        OUT_OF_RANGE,
      );
    });
  }
});
