// Page object for the viewer.
import { TIMEOUT_MS } from "./browser.js";

export const [GRASS, SEA, LAVA, WALL] = [
  "0,200,0",
  "0,0,200",
  "200,0,0",
  "128,128,128",
];
/** Camera parameters: 16 pixels per tile, centered on tile 0,0. */
export const ZOOMED_IN = "x=0&y=0&zoom=4";
export const COAST_FRAGMENT = `recipe=coast&seed=1&${ZOOMED_IN}`;

export class ViewerPage {
  /** Uncaught errors, CSP violations and cross-origin requests. */
  errors = [];

  static async open({ browser, server }, fragment = "", options = {}) {
    const viewer = new ViewerPage();
    const page = (viewer.page = await browser.newPage({
      viewport: { width: 1000, height: 700 },
      ...options,
    }));
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("pageerror", (error) => viewer.errors.push(error.message));
    page.on(
      "console",
      (line) =>
        /Content.Security.Policy/i.test(line.text()) &&
        viewer.errors.push(line.text()),
    );
    page.on(
      "request",
      (request) =>
        request.url().startsWith(server.url) ||
        viewer.errors.push(request.url()),
    );
    await page.goto(`${server.url}/#${fragment}`);
    await page
      .locator('#map[aria-busy="false"], #error-banner:not([hidden])')
      .first()
      .waitFor();
    return viewer;
  }

  getField(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  clickButton(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  async submitField(label, text) {
    await this.getField(label).fill(text);
    await this.getField(label).press("Enter");
  }

  /** Returns a function for `waitUntil` that reads the text of `selector`. */
  createTextReader(selector) {
    return async () =>
      (await this.page.isVisible(selector))
        ? this.page.innerText(selector)
        : "";
  }

  async getUrlState() {
    return Object.fromEntries(
      new URLSearchParams(
        await this.page.evaluate(() => location.hash.slice(1)),
      ),
    );
  }

  /** Returns the screen position of tile `x`,`y` under the ZOOMED_IN camera. */
  async getScreenPosition(x, y) {
    const box = await this.page.locator("#map").boundingBox();
    return [box.x + box.width / 2 + 16 * x, box.y + box.height / 2 + 16 * y];
  }

  async hover(x, y) {
    await this.page.mouse.move(...(await this.getScreenPosition(x, y)));
  }

  /**
   * Returns a function for `waitUntil` that reads the color of tile `x`,`y`
   * under the ZOOMED_IN camera.
   */
  createColorReader(x, y) {
    return async () =>
      this.page.evaluate(
        ([left, top]) => {
          for (const canvas of document.querySelectorAll("canvas.map-image")) {
            const box = canvas.getBoundingClientRect();
            const [fractionX, fractionY] = [
              (left - box.x) / box.width,
              (top - box.y) / box.height,
            ];
            if (
              Math.min(fractionX, fractionY) < 0 ||
              Math.max(fractionX, fractionY) >= 1
            )
              continue;
            const { data } = canvas
              .getContext("2d")
              .getImageData(
                fractionX * canvas.width,
                fractionY * canvas.height,
                1,
                1,
              );
            return data[3] ? data.slice(0, 3).join() : "transparent";
          }
        },
        await this.getScreenPosition(x, y),
      );
  }
}
