import { SettingType, type Setting } from "@terrane/client";

const LOG_STEPS = 200;
// A range whose max / min reaches this ratio uses a logarithmic scale.
const MIN_LOG_SCALE_RATIO = 50;

/** Maps slider positions, from 0 to `steps`, to a setting's values and back. */
export interface SliderScale {
  steps: number;
  toValue: (position: number) => number;
  toPosition: (value: number) => number;
}

function createLinearScale({ min, max, type }: Setting): SliderScale {
  const powerOfTen = 10 ** Math.floor(Math.log10((max - min || 1) / 50));
  const step =
    type === SettingType.WHOLE ? Math.max(1, powerOfTen) : powerOfTen;
  return {
    steps: Math.ceil((max - min) / step - 1e-9),
    toValue: (position) =>
      Math.min(max, Number((min + position * step).toPrecision(12))),
    toPosition: (value) => (value - min) / step,
  };
}

/** `shift` offsets a range that starts at 0, whose logarithm is undefined. */
function createLogScale(
  { min, max, type }: Setting,
  shift: number,
): SliderScale {
  const logRange = Math.log((max + shift) / (min + shift));
  return {
    steps: LOG_STEPS,
    toValue: (position) => {
      if (position === 0 || position === LOG_STEPS)
        return position === 0 ? min : max;
      const exact =
        (min + shift) * Math.exp((logRange * position) / LOG_STEPS) - shift;
      const value = Number(exact.toPrecision(3));
      return Math.min(
        max,
        Math.max(min, type === SettingType.WHOLE ? Math.round(value) : value),
      );
    },
    toPosition: (value) =>
      (LOG_STEPS * Math.log((value + shift) / (min + shift))) / logRange,
  };
}

export function createSliderScale(setting: Setting): SliderScale {
  const { min, max, type, allowZero } = setting;
  const shift =
    min === 0 && type === SettingType.WHOLE && max > LOG_STEPS ? 1 : 0;
  const scale =
    min + shift > 0 && max / (min + shift) >= MIN_LOG_SCALE_RATIO
      ? createLogScale(setting, shift)
      : createLinearScale(setting);
  if (!allowZero) return scale;
  return {
    steps: scale.steps + 1,
    toValue: (position) => (position === 0 ? 0 : scale.toValue(position - 1)),
    toPosition: (value) => (value === 0 ? 0 : scale.toPosition(value) + 1),
  };
}
