// DOM construction and the render loop. The user's text is only ever inserted as text nodes.

export const getElement = (id) => document.getElementById(id);

export function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const createButton = (className, onclick, ...children) =>
  createElement("button", { type: "button", className, onclick }, ...children);

/** Hides `node` if `text` is empty. An equal text is not assigned, which a live region would announce again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

const renderers = [];
let isRenderPending = false;

/** `render` updates a part of the page from the current state. It runs after every keystroke, so it must be fast. */
export const addRenderer = (render) => renderers.push(render);

export function requestRender() {
  if (isRenderPending) return;
  isRenderPending = true;
  queueMicrotask(() => {
    isRenderPending = false;
    for (const render of renderers) render();
  });
}
