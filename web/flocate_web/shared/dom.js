// Building the page. Strings only ever become text nodes, so users' text stays text.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat(3).filter((child) => child || child === 0);

function dress(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

/** el("p.hint", {title: "…"}, "text", child): the attributes may be left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  const node = dress(document.createElement(tag), attributes, children);
  node.classList.add(...classes);
  return node;
}

export function svg(tag, attributes, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...present(children));
}

const shown = new WeakMap();

/** Rebuild a node only when `data` has changed, so that polling never eats a tap or a selection. */
export function render(node, data, build) {
  const key = JSON.stringify(data);
  if (shown.get(node) === key) return;
  shown.set(node, key);
  fill(node, build(data));
}
