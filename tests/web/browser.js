// Launches Chromium, and opens game pages on an origin other than the server's.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";

import { buildSync } from "esbuild";
import { chromium } from "playwright-core";

export const TIMEOUT_MS = 60_000;

const ROOT = join(import.meta.dirname, "../..");
const bundleBySource = new Map();

function bundleScript(source) {
  return buildSync({
    stdin: { contents: source, loader: "ts", resolveDir: ROOT },
    alias: { "@terrane/client": "./client/web/src/index.ts" },
    absWorkingDir: ROOT,
    bundle: true,
    format: "esm",
    write: false,
  }).outputFiles[0].text;
}

export function launchChromium() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((directory) => join(directory, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH");
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

/**
 * Serves `html` on its own origin, with the TypeScript `source` bundled as
 * game.js.
 */
export async function openGamePage(
  browser,
  source,
  html = '<script type="module" src="game.js"></script>',
) {
  const script = bundleBySource.getOrInsertComputed(source, bundleScript);
  const httpServer = createServer((request, response) => {
    const isScript = request.url === "/game.js";
    response.setHeader(
      "content-type",
      `text/${isScript ? "javascript" : "html"}; charset=utf-8`,
    );
    response.end(isScript ? script : html);
  });
  await once(httpServer.listen(0, "127.0.0.1"), "listening");
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(TIMEOUT_MS);
    await page.goto(`http://127.0.0.1:${httpServer.address().port}/`);
    return page;
  } finally {
    httpServer.close();
    httpServer.closeAllConnections();
  }
}

/** Opens a page that exposes the client package as `window.terrane`. */
export function openLibraryPage(browser) {
  return openGamePage(
    browser,
    'import * as terrane from "@terrane/client"; window.terrane = terrane;',
  );
}
