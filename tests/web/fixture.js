// The fixture of the browser tests: a server, a browser and a simple recipe.
import assert from "node:assert/strict";
import { after, afterEach, before, describe } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { launchChromium, TIMEOUT_MS } from "./browser.js";
import { Server } from "./server.js";

export const MARKUP = "<img src=x onerror=alert(1)></p><b>&amp;";

/** Sea left of x = `shore`, and grass from there on; a wall along y = 5. */
export const COAST_RECIPE = `about = "${MARKUP}"

[settings]
shore = { default = 0, min = -40, max = 40, whole = true, about = "${MARKUP}" }
walled = { default = true, about = "Build the wall" }

[[layer]]
name = "ground"
tiles.grass = { id = 0, color = "#00c800" }
tiles.sea = { id = 1, color = "#0000c8", solid = true, properties = { sign = "${MARKUP}" } }
tiles.lava = { id = 2, color = "#c80000" }

[[layer]]
name = "things"
tiles.none = { id = 0 }
tiles.wall = { id = 300, color = "#808080" }

[objects]
spawn = { color = "#ffffff", glyph = "<" }
chest = { color = "#ffff00", glyph = "C" }

[[stage]]
name = "wet"
kind = "formula"
value = "x < shore"

[[stage]]
name = "water"
kind = "paint"
rules = [{ tile = "sea", where = "wet" }]

[[stage]]
name = "walls"
kind = "paint"
rules = [{ tile = "wall", where = "walled and y == 5" }]

[[stage]]
name = "start"
kind = "spawn"
where = "not wet"
`;

/**
 * Defines a suite. `define` receives the fixture, whose `server` and `browser`
 * are set before the first test.
 */
export function describeWithFixture(title, define) {
  describe(title, () => {
    const fixture = {};
    before(async () => {
      fixture.server = await Server.start({ recipes: { coast: COAST_RECIPE } });
      fixture.browser = await launchChromium();
    });
    afterEach(() =>
      Promise.all(fixture.browser.contexts().map((context) => context.close())),
    );
    after(() =>
      Promise.all([fixture.browser?.close(), fixture.server?.close()]),
    );
    define(fixture);
  });
}

/**
 * Polls `read` until it returns `expected`, or matches it if it is a RegExp.
 */
export async function waitUntil(read, expected) {
  const deadline = Date.now() + TIMEOUT_MS;
  const assertMatches =
    expected instanceof RegExp ? assert.match : assert.deepEqual;
  for (;;) {
    const actual = await read();
    try {
      return assertMatches(actual, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(20);
  }
}
