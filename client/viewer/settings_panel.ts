import { SettingType, type Setting } from "@terrane/client";

import { bindButton, getElement, createElement } from "./dom.js";
import { createSliderScale } from "./slider_scale.js";

type Values = Record<string, string>;

interface Control {
  elements: HTMLElement[];
  show: (value: string) => void;
}

function formatDefault({ type, defaultValue }: Setting): string {
  return String(type === SettingType.BOOL ? defaultValue !== 0 : defaultValue);
}

function createCheckbox(
  id: string,
  setValue: (value: string) => void,
): Control {
  const checkbox = createElement("input", { id, type: "checkbox" });
  checkbox.onchange = () => {
    setValue(String(checkbox.checked));
  };
  return {
    elements: [checkbox],
    show: (value) => (checkbox.checked = value === "true"),
  };
}

function createSlider(
  id: string,
  setting: Setting,
  setValue: (value: string) => void,
): Control {
  const scale = createSliderScale(setting);
  const range = createElement("input", {
    id,
    type: "range",
    max: String(scale.steps),
  });
  const field = createElement("input", {
    className: "value",
    ariaLabel: `Value of ${setting.name}`,
    title: `From ${setting.min} to ${setting.max}`,
    autocomplete: "off",
  });
  range.oninput = () => {
    setValue(String(scale.toValue(range.valueAsNumber)));
  };
  field.onchange = () => {
    setValue(field.value.trim() || formatDefault(setting));
  };
  let displayedValue: string | undefined;
  const show = (value: string): void => {
    if (value !== displayedValue || field.value === "")
      field.value = range.ariaValueText = displayedValue = value;
    // Several positions may map to one value; resetting the slider would block
    // the arrow keys.
    if (scale.toValue(range.valueAsNumber) === Number(value)) return;
    range.value = String(scale.toPosition(Number(value)) || 0);
  };
  return { elements: [field, range], show };
}

/** A control for each setting of a recipe. */
export class SettingsPanel {
  #rows: { setting: Setting; element: HTMLElement; control: Control }[] = [];
  #values: Values = {};
  readonly #reset = bindButton("reset", () => {
    this.onChange({});
  });

  constructor(private readonly onChange: (values: Values) => void) {}

  /** `values` contains only the settings that differ from their defaults. */
  show(settings: Setting[], values: Values): void {
    this.#values = values;
    if (
      JSON.stringify(settings) !==
      JSON.stringify(this.#rows.map((row) => row.setting))
    )
      this.#buildRows(settings);
    const changed = new Map(Object.entries(values));
    for (const { setting, element, control } of this.#rows) {
      element.classList.toggle("changed", changed.has(setting.name));
      control.show(changed.get(setting.name) ?? formatDefault(setting));
    }
    this.#reset.ariaDisabled = String(changed.size === 0);
    getElement("settings-section", HTMLElement).hidden =
      settings.length + changed.size === 0;
  }

  #buildRows(settings: Setting[]): void {
    this.#rows = settings.map((setting) => {
      const id = `setting-${setting.name}`;
      const setValue = (value: string): void => {
        const values = Object.entries(this.#values).filter(
          ([name]) => name !== setting.name,
        );
        if (value !== formatDefault(setting))
          values.push([setting.name, value]);
        this.onChange(Object.fromEntries(values));
      };
      const control =
        setting.type === SettingType.BOOL
          ? createCheckbox(id, setValue)
          : createSlider(id, setting, setValue);
      const label = createElement("label", { htmlFor: id }, setting.name);
      const about = createElement("p", { className: "hint" }, setting.about);
      return {
        setting,
        control,
        element: createElement(
          "div",
          { className: "setting" },
          label,
          ...control.elements,
          about,
        ),
      };
    });
    getElement("settings", HTMLElement).replaceChildren(
      ...this.#rows.map((row) => row.element),
    );
  }
}
