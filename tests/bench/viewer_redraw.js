// Measures how long the viewer takes to redraw a full-HD map after a slider
// moves, from the input event to the frame after the last image. The server and
// the browser share the machine, and the browser has no GPU.
//
// Usage: node tests/bench/viewer_redraw.js build/release/terrane
import { readFileSync } from "node:fs";
import { resolve } from "node:path";

import { launchChromium } from "../web/browser.js";
import { Server } from "../web/server.js";
import { ViewerPage } from "../web/viewer_page.js";

const TARGET_MS = 200;
const MOVE_COUNT = 11;
const PANEL_PIXELS = 320;
const SETTLE_MS = 250;

// Without `zoom`, the viewer's initial camera is used.
const VIEWS = [
  { recipe: "overworld", setting: "sea_level" },
  { recipe: "island", setting: "sea_level" },
  { recipe: "caves", setting: "fill" },
  { recipe: "dungeon", setting: "room_max" },
  { recipe: "sandbox", setting: "hills" },
  { recipe: "runner", setting: "pillar_rate" },
  ...[3, 0, -1, -2, -4].map((zoom) => ({
    recipe: "overworld",
    setting: "sea_level",
    zoom,
  })),
];

/** Runs in the page. Each value is new, so every request misses the cache. */
function timeSliderMove(slider) {
  const map = document.getElementById("map");
  return new Promise((resolveDuration) => {
    const observer = new MutationObserver(() => {
      if (map.ariaBusy === "true") return;
      observer.disconnect();
      requestAnimationFrame(() =>
        setTimeout(() => resolveDuration(performance.now() - start)),
      );
    });
    observer.observe(map, { attributeFilter: ["aria-busy"] });
    const start = performance.now();
    slider.stepDown();
    slider.dispatchEvent(new Event("input"));
  });
}

/** Returns the combined CPU time of the server and the browser. */
async function getCpuMs({ server, browser }) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const [user, system] = readFileSync(
    `/proc/${server.process.pid}/stat`,
    "utf8",
  )
    .split(" ")
    .slice(13);
  const serverMs = 10 * (Number(user) + Number(system));
  return processInfo.reduce(
    (sum, { cpuTime }) => sum + 1000 * cpuTime,
    serverMs,
  );
}

async function measureView(fixture, { recipe, setting, zoom }) {
  const camera = zoom === undefined ? "" : `&x=0&y=0&zoom=${zoom}`;
  const viewport = { width: 1920 + PANEL_PIXELS, height: 1080 };
  const viewer = await ViewerPage.open(
    fixture,
    `recipe=${recipe}&seed=${++fixture.seed}${camera}`,
    { viewport },
  );
  const slider = viewer.getField(setting);
  const times = [];
  const startCpuMs = await getCpuMs(fixture);
  for (let remaining = zoom < -2 ? 3 : MOVE_COUNT; remaining > 0; remaining--) {
    await viewer.page.waitForTimeout(SETTLE_MS);
    times.push(await slider.evaluate(timeSliderMove));
  }
  const cpu = ((await getCpuMs(fixture)) - startCpuMs) / times.length;
  const scale = await viewer.createTextReader("#scale")();
  await viewer.page.context().close();
  times.sort((a, b) => a - b);
  return { scale, cpu, median: times[times.length >> 1], worst: times.at(-1) };
}

process.env.TERRANE_BINARY = resolve(
  process.argv[2] ?? "build/release/terrane",
);
const fixture = {
  server: await Server.start(),
  browser: await launchChromium(),
  seed: 41,
};
try {
  console.log(
    "| Recipe | Scale | Median, ms | Worst, ms | CPU, ms | Target |\n|---|---|---|---|---|---|",
  );
  for (const view of VIEWS) {
    const { scale, cpu, median, worst } = await measureView(fixture, view);
    const verdict = `${TARGET_MS}: ${median < TARGET_MS ? "met" : "MISSED"}`;
    console.log(
      `| ${view.recipe} | ${scale} | ${median.toFixed(0)} | ${worst.toFixed(0)} | ${cpu.toFixed(0)} | ${verdict} |`,
    );
    if (verdict.endsWith("MISSED")) process.exitCode = 1;
  }
} finally {
  await Promise.all([fixture.browser.close(), fixture.server.close()]);
}
