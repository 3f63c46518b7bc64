// Drives client/web, in Chromium, by the protocol in README.md.
import { createInterface } from "node:readline";

import { launchChromium, openLibraryPage } from "../web/browser.js";

/** Runs in the page. */
async function executeCommand({ do: verb, ...fields }) {
  const { Code, ConnectError, LiveWorld, Terrane } = window.terrane;
  const handlers = {
    async open({ http, token, world }) {
      window.live?.close();
      window.live = await LiveWorld.open(
        new Terrane({ url: http, token }),
        world,
      );
      return { seed: window.live.world.seed };
    },
    async chunk({ x, y }) {
      const { live } = window;
      const { chunkWidth, chunkHeight, layers } = live.world;
      live.follow({ x: x * chunkWidth, y: y * chunkHeight, radius: 0 });
      let chunk;
      while (
        !(chunk = live.chunks.find((item) => item.x === x && item.y === y))
      ) {
        if (live.state === "failed") throw live.error;
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
      return {
        layers: Object.fromEntries(
          layers.map(({ name }, index) => [name, [...chunk.layers[index]]]),
        ),
        objects: chunk.objects.map(({ id }) => String(id)),
      };
    },
    async edit(tile) {
      return {
        revision: String((await window.live.edit({ tiles: [tile] })).revision),
      };
    },
  };
  const response = await handlers[verb](fields).catch((error) => {
    if (!(error instanceof ConnectError)) throw error;
    return { error: Code[error.code].replace(/\B[A-Z]/g, "_$&").toLowerCase() };
  });
  return JSON.stringify(response);
}

const browser = await launchChromium();
try {
  const page = await openLibraryPage(browser);
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(await page.evaluate(executeCommand, JSON.parse(line)));
  }
} finally {
  await browser.close();
}
