// Tests the viewer with a token.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";

import { ADMIN_TOKEN, Server } from "./server.js";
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
  LAVA,
  SEA,
  ViewerPage,
} from "./viewer_page.js";

describeWithFixture("the viewer with a token", (fixture) => {
  async function openViewer(link, token, options) {
    const viewer = await ViewerPage.openViewer(fixture, link, options);
    await viewer.submitField("Token", token);
    await waitUntil(viewer.createTextReader("#role"), /^You/);
    return viewer;
  }

  async function openWorld(
    name,
    token = fixture.server.createWorld(name, "coast"),
  ) {
    const viewer = await openViewer(`world=${name}&${ZOOMED_IN}`, token);
    await waitUntil(viewer.createTextReader("#connection"), "Live");
    return viewer;
  }

  it("edits a recipe's text, with errors at their lines", async () => {
    const viewer = await ViewerPage.openViewer(fixture, COAST_FRAGMENT);
    await viewer.clickButton("Edit");
    await waitUntil(
      viewer.createTextReader("#notice"),
      /needs the admin token/,
    );
    await viewer.page.keyboard.type(`${ADMIN_TOKEN}\n`);
    await waitUntil(viewer.createTextReader("#role"), /^You/);
    const text = viewer.getField("Recipe text");
    await viewer.clickButton("Edit");
    await waitUntil(() => text.inputValue(), COAST_RECIPE);

    const invalidRecipe = COAST_RECIPE.replace("x < shore", "x < shor");
    const line =
      invalidRecipe.split("\n").findIndex((item) => item.includes("x < shor")) +
      1;
    await text.fill(invalidRecipe);
    await waitUntil(
      viewer.createTextReader("#text-error"),
      new RegExp(`^Line ${line}: .*"shor"`),
    );
    assert.equal(await viewer.page.textContent("#gutter mark"), `${line}\n`);
    await viewer.page.click("#text-error");
    assert.equal(
      await text.evaluate((area) => area.selectionStart),
      invalidRecipe.indexOf('value = "x <'),
    );
    await text.fill(COAST_RECIPE.replace('tile = "sea"', 'tile = "<b>"'));
    await waitUntil(viewer.createTextReader("#text-error"), /"<b>"/);

    const edited = COAST_RECIPE.replace(
      'tile = "sea"',
      'tile = "lava"',
    ).replaceAll("shore", "rim");
    await viewer.submitField("Value of shore", "9");
    await text.fill(edited);
    await waitUntil(viewer.createColorReader(-3, 0), LAVA);
    assert.equal(await viewer.createTextReader("#text-error")(), "");
    await viewer.submitField("Value of rim", "-5");
    await waitUntil(viewer.createColorReader(-3, 0), GRASS);

    const download = viewer.page.waitForEvent("download");
    await viewer.clickButton("Download");
    assert.equal(readFileSync(await (await download).path(), "utf8"), edited);

    await viewer.page.reload();
    await waitUntil(viewer.createColorReader(-6, 0), LAVA);
    await viewer.clickButton("Edit");
    await waitUntil(() => text.inputValue(), edited);
    viewer.page.once("dialog", (dialog) => dialog.accept());
    await viewer.clickButton("Revert");
    await waitUntil(viewer.createColorReader(-3, 0), SEA);
    assert.deepEqual(viewer.errors, []);
  });

  it("paints by mouse and keyboard, and a reader receives the edits", async () => {
    const painter = await openWorld("shared");
    const reader = await openWorld(
      "shared",
      fixture.server.runCommand("token", "create", "--world=shared"),
    );
    assert.equal(await reader.page.isVisible("#paint"), false);

    await painter.clickButton("Paint");
    await painter.clickButton("lava");
    await painter.hover(-3, -3);
    await painter.page.mouse.down();
    await painter.hover(2, -3);
    await painter.page.mouse.up();
    await waitUntil(
      () => fixture.server.getTiles("shared", "ground", "-4,-3,8,1"),
      [1, 2, 2, 2, 2, 2, 2, 0],
    );
    for (const viewer of [painter, reader])
      await waitUntil(viewer.createColorReader(2, -3), LAVA);

    await painter.getField("Brush size").selectOption("3");
    for (const key of ["ArrowRight", "ArrowRight", "Enter"])
      await painter.page.locator("#map").press(key);
    await waitUntil(reader.createColorReader(9, 1), LAVA);
    assert.deepEqual(
      fixture.server.getTiles("shared", "ground", "6,-1,5,1"),
      [0, 2, 2, 2, 0],
    );
    assert.deepEqual([...painter.errors, ...reader.errors], []);
  });

  it("paints on a tap, but not during a pinch", async () => {
    const token = fixture.server.createWorld("touched", "coast");
    const viewer = await openViewer(`world=touched&${ZOOMED_IN}`, token, {
      hasTouch: true,
    });
    await waitUntil(viewer.createTextReader("#connection"), "Live");
    await viewer.clickButton("Paint");
    await viewer.clickButton("lava");
    const session = await viewer.page.context().newCDPSession(viewer.page);
    const touchPositions = await Promise.all(
      [-3, -1].map((x) => viewer.getScreenPosition(x, 0)),
    );
    const touchPoints = touchPositions.map(([x, y]) => ({ x, y }));
    await session.send("Input.dispatchTouchEvent", {
      type: "touchStart",
      touchPoints,
    });
    await session.send("Input.dispatchTouchEvent", {
      type: "touchEnd",
      touchPoints: [],
    });
    await viewer.page.touchscreen.tap(
      ...(await viewer.getScreenPosition(-2, 0)),
    );
    await waitUntil(
      () => fixture.server.getTiles("touched", "ground", "-3,0,3,1"),
      [1, 2, 1],
    );
  });

  it("reports a deleted world and drops its token", async () => {
    const viewer = await openWorld("deleted");
    fixture.server.runCommand("world", "delete", "deleted", "--yes");
    await waitUntil(
      viewer.createTextReader("#error-banner"),
      /no saved world named "deleted"/,
    );
    await viewer.page.reload();
    await waitUntil(viewer.createTextReader("#error-banner"), /token/);
    await viewer.page.selectOption("#saved", "");
    await waitUntil(viewer.createTextReader("#error-banner"), "");
  });

  it("shows another client's new object, with its data escaped", async () => {
    const viewer = await openWorld("chests");
    await fetch(`${fixture.server.url}/terrane.v1.ChunkService/Edit`, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        authorization: `Bearer ${ADMIN_TOKEN}`,
      },
      body: JSON.stringify({
        world: { name: "chests" },
        objects: [
          {
            kind: "chest",
            area: { x: -7, y: 2, width: 1, height: 1 },
            data: btoa(MARKUP),
          },
        ],
      }),
    });
    await waitUntil(viewer.createColorReader(-7, 2), "255,255,0");
    await viewer.hover(-7, 2);
    await waitUntil(
      async () =>
        (await viewer.createTextReader("#tile-inspector")()).includes(
          `object · ${MARKUP}`,
        ),
      true,
    );
  });

  it("reconnects after a restart, and sends the strokes made while disconnected", async () => {
    const viewer = await openWorld("restarted");
    await viewer.clickButton("Paint");
    await viewer.clickButton("lava");
    await fixture.server.kill();
    await waitUntil(viewer.createTextReader("#connection"), "Reconnecting");
    await viewer.page.mouse.click(...(await viewer.getScreenPosition(-5, -5)));
    await fixture.server.launch();
    fixture.server.runCommand("edit", "--world=restarted", "--tile=-6,-6=lava");
    for (const coordinate of [-5, -6])
      await waitUntil(viewer.createColorReader(coordinate, coordinate), LAVA);
    await waitUntil(viewer.createTextReader("#connection"), "Live");
    await waitUntil(viewer.createTextReader("#error-banner"), "");
  });

  it("saves the displayed world as the admin, and puts the token in no URL", async () => {
    const viewer = await ViewerPage.openViewer(
      fixture,
      `${COAST_FRAGMENT}&set.shore=7`,
    );
    const urls = [];
    for (const event of ["request", "websocket"])
      viewer.page.on(event, (item) => urls.push(item.url()));
    await viewer.submitField("Token", ADMIN_TOKEN);
    await viewer.submitField("Save this world as", "mine");
    await waitUntil(viewer.createTextReader("#connection"), "Live");
    assert.deepEqual(
      fixture.server.getTiles("mine", "ground", "6,0,2,1"),
      [1, 0],
    );
    await waitUntil(async () => (await viewer.getUrlState()).world, "mine");
    assert.ok(urls.some((url) => url.startsWith("ws:")));
    assert.ok(![...urls, viewer.page.url()].join().includes(ADMIN_TOKEN));

    await Promise.all([
      viewer.page.waitForEvent("load"),
      viewer.clickButton("Forget the token"),
    ]);
    await waitUntil(viewer.createTextReader("#role"), /^A token opens/);
    assert.ok(
      !(
        await viewer.page.evaluate(() =>
          JSON.stringify([sessionStorage, localStorage]),
        )
      ).includes(ADMIN_TOKEN),
    );
  });

  it("reports a missing, invalid or revoked token", async () => {
    const server = await Server.start({
      recipes: { coast: COAST_RECIPE },
      flags: ["--require-token"],
    });
    try {
      const viewer = await ViewerPage.openViewer({ ...fixture, server });
      await waitUntil(viewer.createTextReader("#error-banner"), /token/);
      await viewer.submitField("Token", "wrong");
      await waitUntil(viewer.createTextReader("#notice"), /token/);
      await viewer.submitField("Token", server.createWorld("private", "coast"));
      await waitUntil(viewer.createTextReader("#connection"), "Live");
      server.runCommand("token", "revoke", "--world=private", "--all");
      await waitUntil(viewer.createTextReader("#notice"), /revoked/);
      await viewer.submitField(
        "Token",
        server.runCommand("token", "create", "--world=private"),
      );
      await waitUntil(viewer.createTextReader("#connection"), "Live");
    } finally {
      await server.close();
    }
  });
});
