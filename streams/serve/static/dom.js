// Building and updating the document. Text is only ever added as text nodes, so nothing from a feed becomes markup.

import { draw, sweep } from "./charts.js";

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = ["svg", "path"];

/** An element, as in h("a.action", { href }, "text"). Children that are null, false or "" are left out. */
export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = SVG_TAGS.includes(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key === "style")
      element.style.cssText = value; // the policy forbids the attribute, not the property
    else if (key === "chart") element.chart = value;
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(key, value);
  }
  element.append(...present(children));
  return element;
}

/** Give an element these children, changing only what differs, so that focus, selection and scrolling stay. */
export function update(parent, children) {
  patchChildren(parent, present([children]));
  sweep();
  for (const holder of parent.querySelectorAll(".chart")) draw(holder, holder.chart);
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

function patchChildren(parent, wanted) {
  const existing = [...parent.childNodes];
  wanted.forEach((node, index) => (index < existing.length ? patch(existing[index], node) : parent.append(node)));
  for (const node of existing.slice(wanted.length)) node.remove();
}

function patch(node, wanted) {
  if (node.nodeName !== wanted.nodeName || node.chart?.id !== wanted.chart?.id) {
    node.replaceWith(wanted);
  } else if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
  } else if (wanted.chart) {
    node.chart = wanted.chart;
  } else {
    const value = wanted.matches("input, select") ? wanted.value : null;
    patchAttributes(node, wanted);
    patchChildren(node, [...wanted.childNodes]);
    const typing = node.matches("input:focus");
    if (value !== null && node.value !== value && !typing) node.value = value;
  }
}

function patchAttributes(node, wanted) {
  for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) === value) continue;
    if (name === "style") node.style.cssText = value;
    else node.setAttribute(name, value);
  }
}
