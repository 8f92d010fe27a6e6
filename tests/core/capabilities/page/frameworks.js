/** A controlled form in React and in Preact. Each shows its own state, which only a real change event reaches. */
import * as preact from "preact";
import * as hooks from "preact/hooks";
import * as react from "react";
import { createRoot } from "react-dom/client";

const form = (h, { useState }, name, typed) =>
  h(function Form() {
    const [state, set] = useState({ text: "old", note: "", size: "S", agreed: false, sent: "" });
    const bind = (key, event = typed, property = "value") => ({
      "aria-label": `${name} ${key}`,
      [property]: state[key],
      [event]: ({ target }) => set({ ...state, [key]: target[property] }),
    });
    const onSubmit = (event) => (event.preventDefault(), set({ ...state, sent: state.text }));
    return h(
      "form",
      { onSubmit },
      h("input", bind("text")),
      h("textarea", bind("note")),
      h("select", bind("size", "onChange"), h("option", {}, "S"), h("option", { value: "L" }, "Large")),
      h("input", { type: "checkbox", ...bind("agreed", "onChange", "checked") }),
      h("output", { id: name }, JSON.stringify(state)),
    );
  });

const place = () => document.body.appendChild(document.createElement("div"));
createRoot(place()).render(form(react.createElement, react, "react", "onChange"));
preact.render(form(preact.h, hooks, "preact", "onInput"), place());
