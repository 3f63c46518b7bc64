// Tests the viewer without a token.
import assert from "node:assert/strict";
import { it } from "node:test";

import {
  COAST_RECIPE,
  waitUntil,
  MARKUP,
  describeWithFixture,
} from "./fixture.js";
import {
  ZOOMED_IN,
  COAST_FRAGMENT,
  GRASS,
  SEA,
  ViewerPage,
  WALL,
} from "./viewer_page.js";

describeWithFixture("the viewer", (fixture) => {
  const openViewer = (fragment, options) =>
    ViewerPage.open(fixture, fragment, options);
  const getSeedCode = (...flags) =>
    fixture.server.runJson("info", ...flags).code;

  it("draws every preset at its spawn, with no cross-origin requests", async () => {
    const viewer = await openViewer();
    for (const recipe of [
      "island",
      "caves",
      "dungeon",
      "sandbox",
      "runner",
      "overworld",
    ]) {
      const world = fixture.server.runJson(
        "info",
        `--recipe=${recipe}`,
        "--seed=42",
      );
      await viewer.page.selectOption("#recipe", recipe);
      await waitUntil(() => viewer.getField("Code").inputValue(), world.code);
      const legend = await viewer.page.locator("#legend li").allTextContents();
      assert.deepEqual(legend, [
        ...world.layers.flatMap(({ tiles }) => tiles.map(({ name }) => name)),
        ...world.objectKinds.map(({ glyph, name }) => glyph + name),
      ]);
      const spawnMarker = await viewer.page.locator(".spawn").boundingBox();
      await viewer.page.mouse.move(
        spawnMarker.x + spawnMarker.width / 2,
        spawnMarker.y + spawnMarker.height / 2,
      );
      await waitUntil(
        viewer.createTextReader("#tile-inspector"),
        new RegExp(`spawn[^]*\\n${world.spawn.x}, ${world.spawn.y}$`),
      );
      assert.equal(await viewer.createTextReader("#error-banner")(), "");
    }
    assert.deepEqual(viewer.errors, []);
  });

  it("pans and zooms with the mouse, from single tiles to 1:16", async () => {
    const viewer = await openViewer(COAST_FRAGMENT);
    await viewer.hover(0, 0);
    await viewer.page.mouse.down();
    await viewer.hover(-10, 0);
    await viewer.page.waitForTimeout(100); // Pause to prevent inertial panning.
    await viewer.page.mouse.up();
    await waitUntil(async () => (await viewer.getUrlState()).x, "10");
    await viewer.page.mouse.wheel(0, -1000);
    await waitUntil(viewer.createTextReader("#scale"), "64:1");
    await viewer.clickButton("Zoom out");
    await waitUntil(viewer.createTextReader("#scale"), "32:1");

    const zoomedOut = await openViewer(
      "recipe=coast&seed=1&x=0&y=-500&zoom=-9",
      {
        viewport: { width: 400, height: 400 },
      },
    );
    assert.equal(await zoomedOut.createTextReader("#scale")(), "1:16");
    await waitUntil(zoomedOut.createColorReader(-1, 0), SEA);
    await waitUntil(zoomedOut.createColorReader(1, 0), GRASS);
    // This tile was off screen, in a partially fetched map image.
    await zoomedOut.page.locator("#map").press("ArrowRight");
    await waitUntil(zoomedOut.createColorReader(11, 0), GRASS);
  });

  it("reads tiles at the limits of int32", async () => {
    const viewer = await openViewer(
      "recipe=caves&seed=1&x=2147483647&y=-2147483648&zoom=4",
    );
    await viewer.hover(0, 0);
    await waitUntil(
      viewer.createTextReader("#tile-inspector"),
      /ground · id[^]*2147483647, -2147483648$/,
    );
    assert.notEqual(await viewer.createColorReader(0, 0)(), "transparent");
    await viewer.hover(1, 0);
    await waitUntil(
      viewer.createTextReader("#tile-inspector"),
      /^outside the world/,
    );
    assert.deepEqual(
      [
        await viewer.createColorReader(1, 0)(),
        await viewer.createTextReader("#error-banner")(),
      ],
      ["transparent", ""],
    );
  });

  it("says that a seed code given as the seed is a code", async () => {
    const code = getSeedCode("--recipe=island", "--seed=5");
    const viewer = await openViewer(`seed=${code}`);
    await waitUntil(viewer.createTextReader("#notice"), /is a seed code/);
    await waitUntil(() => viewer.getField("Code").inputValue(), code);
  });

  it("accepts a seed or a code, and generates a random seed", async () => {
    const viewer = await openViewer();
    const getDisplayedCode = () => viewer.getField("Code").inputValue();
    for (const seed of ["9007199254740993", "世界", "island-paradiselost"]) {
      await viewer.submitField("Seed", seed);
      await waitUntil(getDisplayedCode, getSeedCode(`--seed=${seed}`));
    }
    for (const [field, shore] of [
      ["Code", "3"],
      ["Seed", "-4"],
    ]) {
      await viewer.submitField(
        field,
        ` ${getSeedCode("--recipe=coast", "--seed=5", `--set=shore=${shore}`).toLowerCase()} `,
      );
      await waitUntil(
        () => viewer.getField("Value of shore").inputValue(),
        shore,
      );
      assert.equal(await viewer.getField("Seed").inputValue(), "5");
    }
    await viewer.submitField("Code", `${await getDisplayedCode()}7`);
    await waitUntil(viewer.createTextReader("#notice"), /code/);

    await viewer.clickButton("Roll");
    const randomSeed = await viewer.getField("Seed").inputValue();
    assert.notEqual(randomSeed, "5");
    await waitUntil(
      getDisplayedCode,
      getSeedCode("--recipe=coast", `--seed=${randomSeed}`, "--set=shore=-4"),
    );
  });

  it("redraws for each setting, and reports an invalid value", async () => {
    const viewer = await openViewer(COAST_FRAGMENT);
    await waitUntil(viewer.createColorReader(2, 0), GRASS);
    for (let i = 0; i < 3; i++)
      await viewer.getField("shore").press("ArrowRight");
    await waitUntil(viewer.createColorReader(2, 0), SEA);
    assert.equal(await viewer.createColorReader(3, 0)(), GRASS);
    await viewer.getField("walled").uncheck();
    await waitUntil(viewer.createColorReader(4, 5), GRASS);

    await viewer.submitField("Value of shore", "99");
    await waitUntil(viewer.createTextReader("#error-banner"), /shore.*40/);
    await viewer.clickButton("Reset to defaults");
    await waitUntil(viewer.createColorReader(4, 5), WALL);
    assert.equal(await viewer.createTextReader("#error-banner")(), "");
  });

  it("gives every slider its setting's full range", async () => {
    for (const recipe of ["overworld", "runner"]) {
      const viewer = await openViewer(`recipe=${recipe}`);
      const ranges = {
        overworld: { frequency: ["0.0002", "0.02"], sea_level: ["0.2", "0.7"] },
        runner: { length: ["0", "2147483647"], ramp: ["0", "2000000000"] },
      };
      for (const [name, [min, max]] of Object.entries(ranges[recipe])) {
        await viewer.getField(name).press("End");
        assert.equal(
          await viewer.getField(`Value of ${name}`).inputValue(),
          max,
        );
        await viewer.getField(name).press("Home");
        assert.equal(
          await viewer.getField(`Value of ${name}`).inputValue(),
          min,
        );
      }
    }
  });

  it("cancels image requests for a superseded value", async () => {
    const viewer = await openViewer(COAST_FRAGMENT);
    const stalledRequests = [];
    await viewer.page.route(/RenderMap/, (route) =>
      stalledRequests.push(route.request()),
    );
    await viewer.submitField("Value of shore", "-9");
    await waitUntil(() => stalledRequests.length > 0, true);
    const [first] = stalledRequests;
    await viewer.submitField("Value of shore", "-8");
    await waitUntil(() => first.failure()?.errorText, "net::ERR_ABORTED");
  });

  it("hides layers and objects, shows a stage, and stores the state in the URL", async () => {
    const viewer = await openViewer(COAST_FRAGMENT);
    const { spawn } = fixture.server.runJson(
      "info",
      "--recipe=coast",
      "--seed=1",
    );
    await viewer.clickButton("Spawn");
    await waitUntil(viewer.createColorReader(0, 0), "255,255,255");
    await viewer.page.getByRole("checkbox", { name: "objects" }).uncheck();
    await waitUntil(
      viewer.createColorReader(0, 0),
      spawn.y === 5 ? WALL : GRASS,
    );
    assert.equal(await viewer.page.locator(".spawn").count(), 0);
    await viewer.page.getByRole("checkbox", { name: "things" }).uncheck();
    await waitUntil(viewer.createColorReader(1, 5 - spawn.y), GRASS);
    await viewer.page.selectOption("#stage", "wet");
    await waitUntil(viewer.createColorReader(0, 0), "0,0,0");
    await viewer.submitField("Value of shore", "40");
    await waitUntil(viewer.createColorReader(0, 0), "255,255,255");

    await viewer.page
      .context()
      .grantPermissions(["clipboard-read", "clipboard-write"]);
    await viewer.clickButton("Copy link");
    await waitUntil(viewer.createTextReader("#notice"), "Link copied");
    const copied = await viewer.page.evaluate(() =>
      navigator.clipboard.readText(),
    );
    const fragment = new URL(copied).hash.slice(1);
    assert.equal(
      fragment,
      `recipe=coast&seed=1&set.shore=40&stage=wet&hide=things&objects=off&x=${spawn.x}&y=${spawn.y}&zoom=4`,
    );
    const other = await openViewer(fragment);
    await waitUntil(other.createColorReader(1, 1), "255,255,255");
    assert.equal(
      await other.page.getByRole("checkbox", { name: "things" }).isChecked(),
      false,
    );

    await other.page.evaluate((hash) => (location.hash = hash), COAST_FRAGMENT);
    await waitUntil(other.createColorReader(4, 5), WALL);
  });

  it("moves to the nearest instance of the selected legend entry", async () => {
    const viewer = await openViewer("recipe=coast&seed=1&x=300&y=-200&zoom=0");
    await viewer.clickButton("wall");
    await waitUntil(
      viewer.createTextReader("#tile-inspector"),
      /^wall[^]*300, 5$/,
    );
    await viewer.clickButton("lava");
    await waitUntil(
      viewer.createTextReader("#notice"),
      "No ground.lava within 4096 tiles",
    );
  });

  it("escapes markup in seeds, descriptions, properties and URLs", async () => {
    const viewer = await openViewer(COAST_FRAGMENT);
    await viewer.hover(-2, 0);
    await waitUntil(
      async () =>
        (await viewer.createTextReader("#tile-inspector")()).includes(
          `sign = ${MARKUP}`,
        ),
      true,
    );
    assert.deepEqual(
      [
        await viewer.createTextReader("#about")(),
        await viewer.createTextReader(".setting .hint >> nth=0")(),
      ],
      [MARKUP, MARKUP],
    );
    await viewer.submitField("Seed", MARKUP);
    await waitUntil(() => viewer.page.title(), `coast ${MARKUP} · Terrane`);
    await waitUntil(async () => (await viewer.getUrlState()).seed, MARKUP);
    const countInjectedElements = () =>
      viewer.page.locator('img[src="x"], b').count();
    assert.equal(await countInjectedElements(), 0);

    const markup = encodeURIComponent(MARKUP);
    for (const fragment of [
      `recipe=${markup}`,
      `set.${markup}=1`,
      `world=${markup}`,
    ]) {
      await viewer.page.goto("about:blank");
      await viewer.page.goto(`${fixture.server.url}/#${fragment}`);
      await waitUntil(
        viewer.createTextReader("#error-banner"),
        fragment.startsWith("world") ? /token/ : /<img src=x/,
      );
      assert.equal(await countInjectedElements(), 0);
    }
    assert.deepEqual(viewer.errors, []);
  });

  it("works by keyboard alone", async () => {
    const viewer = await openViewer(COAST_FRAGMENT);
    const { keyboard } = viewer.page;
    const tabTo = async (id) => {
      for (
        let remainingTabs = 40;
        id !== (await viewer.page.evaluate(() => document.activeElement.id));
        remainingTabs--
      ) {
        assert.ok(remainingTabs > 0, `Tab never reaches ${id}`);
        await keyboard.press("Tab");
      }
    };
    await tabTo("map");
    for (const key of ["ArrowLeft", "ArrowDown", "Shift+ArrowDown", "+"])
      await keyboard.press(key);
    await waitUntil(
      viewer.createTextReader("#tile-inspector"),
      /^wall[^]*sea[^]*-4, 5$/,
    );
    assert.equal(await viewer.createTextReader("#scale")(), "32:1");
    await tabTo("seed");
    await keyboard.type("abc\n");
    await waitUntil(
      () => viewer.getField("Code").inputValue(),
      getSeedCode("--recipe=coast", "--seed=abc"),
    );
    for (const id of ["random-seed", "setting-shore", "stage", "token"])
      await tabTo(id);
  });

  it("fits a phone screen, with collapsible controls and tap to inspect", async () => {
    const viewer = await openViewer(COAST_FRAGMENT, {
      viewport: { width: 360, height: 700 },
      hasTouch: true,
      isMobile: true,
    });
    const getMapBox = () => viewer.page.locator("#map").boundingBox();
    assert.equal(
      await viewer.page.evaluate(() => document.documentElement.scrollWidth),
      360,
    );
    assert.ok((await getMapBox()).height > 300);
    await viewer.page.getByRole("button", { name: "Controls" }).tap();
    assert.ok((await getMapBox()).height > 600);
    await waitUntil(viewer.createColorReader(-3, 5), WALL);
    await viewer.page.touchscreen.tap(
      ...(await viewer.getScreenPosition(-3, 5)),
    );
    await waitUntil(
      viewer.createTextReader("#tile-inspector"),
      /^wall[^]*-3, 5$/,
    );
  });

  it("reloads a recipe whose file has changed", async () => {
    fixture.server.writeRecipe("changing", COAST_RECIPE);
    await waitUntil(() => fixture.server.runCommand("recipes"), /changing/);
    const viewer = await openViewer(`recipe=changing&${ZOOMED_IN}`);
    fixture.server.writeRecipe(
      "changing",
      COAST_RECIPE.replace("#0000c8", "#000064"),
    );
    await waitUntil(
      () => fixture.server.runCommand("recipes", "changing"),
      /#000064/,
    );
    await viewer.page.locator("#map").press("-");
    await waitUntil(viewer.createColorReader(-5, -5), "0,0,100");
  });
});
