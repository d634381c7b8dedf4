/** Forms made from the server's fields. The server checks the values, so they stay text here. */

import { select } from "../shared/controls";
import { type Child, h } from "../shared/dom";
import type { Field, Typed } from "./news";

function menu(field: Field, typed: Typed): HTMLElement {
  const usual: [string, string] = ["", String(field.default ?? "chosen for you")];
  const others = field.choices.filter((choice) => choice !== field.default);
  const options = [usual, ...others.map((choice): [string, string] => [choice, choice])];
  return select(options, String(typed[field.name] ?? ""), (value) => {
    typed[field.name] = value;
  });
}

function boxes(field: Field, typed: Typed): HTMLElement[] {
  const values = [typed[field.name]].flat();
  const defaults = [field.default].flat();
  const oninput = () => {
    typed[field.name] = inputs.map((input) => input.value);
  };
  const inputs = (field.parts ?? [""]).map((part, i) =>
    h("input", {
      value: values[i],
      placeholder: defaults[i] ?? (field.parts && !field.default ? part : "auto"),
      inputmode: { count: "numeric", number: "decimal" }[field.kind as string],
      autocomplete: "off",
      "aria-label": `${field.label} ${part}`.trim(),
      oninput,
    }),
  );
  return inputs;
}

/** A labelled control for each field. What is typed goes straight into `typed`. */
export function fieldRows(fields: Field[], typed: Typed): HTMLElement[] {
  return fields.map((field) =>
    h(
      "label",
      { class: "setting", title: field.hint, test: `field-${field.name}` },
      h("span", {}, field.label),
      h("span", { class: "inputs" }, field.kind === "choice" ? menu(field, typed) : boxes(field, typed)),
    ),
  );
}

/** A form that calls `submit` on Enter, and goes nowhere. */
export function form(
  submit: () => void,
  attributes: Record<string, string>,
  ...content: Child[]
): HTMLFormElement {
  const onsubmit = (event: Event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit, ...attributes }, content);
}
