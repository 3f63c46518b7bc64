import type { World } from "@terrane/client";

import { getElement, createElement, setOptions } from "./dom.js";
import type { ViewerState } from "./url_state.js";

/** The visibility checkboxes for layers and objects, and the stage selector. */
export class DisplayPanel {
  readonly #stage = getElement("stage", HTMLSelectElement);
  readonly #objects = createElement("input", { type: "checkbox" });
  #layers: HTMLInputElement[] = [];

  constructor(onChange: (change: Partial<ViewerState>) => void) {
    for (const element of [this.#stage, getElement("layers", HTMLElement)]) {
      element.addEventListener("change", () => {
        onChange({
          stage: this.#stage.value,
          hiddenLayers: this.#layers
            .filter((checkbox) => !checkbox.checked)
            .map((checkbox) => checkbox.value),
          hideObjects: !this.#objects.checked,
        });
      });
    }
  }

  show(world: World, state: ViewerState): void {
    const names = world.layers.map(({ name }) => name);
    if (
      names.join() !== this.#layers.map((checkbox) => checkbox.value).join()
    ) {
      this.#layers = names.map((value) =>
        createElement("input", { type: "checkbox", value }),
      );
      getElement("layers", HTMLElement).replaceChildren(
        ...this.#layers.map((checkbox) =>
          createElement("label", {}, checkbox, checkbox.value),
        ),
        createElement("label", {}, this.#objects, "objects"),
      );
    }
    for (const checkbox of this.#layers) {
      checkbox.checked = !state.hiddenLayers.includes(checkbox.value);
      checkbox.disabled = state.stage !== "";
    }
    this.#objects.checked = !state.hideObjects;
    setOptions(
      this.#stage,
      ["", ...world.stages].map((name) => [name, name || "Finished tiles"]),
      state.stage,
    );
    getElement("stage-field", HTMLElement).hidden = world.stages.length === 0;
  }
}
