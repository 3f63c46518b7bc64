/** Returns the element `id` of index.html; throws unless it is a `type`. */
export function getElement<T extends HTMLElement>(
  id: string,
  type: new () => T,
): T {
  const element = document.getElementById(id);
  if (!(element instanceof type))
    throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

export function bindButton(id: string, onClick: () => void): HTMLButtonElement {
  const element = getElement(id, HTMLButtonElement);
  element.addEventListener("click", onClick);
  return element;
}

export function bindForm(id: string, handler: () => void): HTMLFormElement {
  const form = getElement(id, HTMLFormElement);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handler();
  });
  return form;
}

/** String `children` become text nodes and are never parsed as markup. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Sets the [value, label] `options`. Unchanged options are not replaced, so an
 * open dropdown stays open.
 */
export function setOptions(
  select: HTMLSelectElement,
  options: [string, string][],
  selectedValue: string,
): void {
  const currentOptions = Array.from(select.options, ({ value, text }) => [
    value,
    text,
  ]);
  if (JSON.stringify(currentOptions) !== JSON.stringify(options)) {
    select.replaceChildren(
      ...options.map(([value, label]) => new Option(label, value)),
    );
  }
  select.value = selectedValue;
}
