// On every page. Each larger part is fetched only by a page that has it, or when it is opened.
export const root = new URL("..", import.meta.url);
export const words = () => fetchJson(`web/words-${document.documentElement.lang}.json`);

// Strings go in through append(), which never parses them, so they stay text.
export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const button = (label, onclick) =>
  el("button", { type: "button", className: "md-button", onclick }, label);

const fetched = new Map();
export async function fetchJson(path) {
  if (!fetched.has(path)) fetched.set(path, await (await fetch(new URL(path, root))).json());
  return fetched.get(path);
}

const each = (selector, work) => document.querySelectorAll(selector).forEach(work);

each("details.trace", (details) => {
  const frame = details.querySelector("iframe");
  const enter = () => (frame.scrollIntoView({ block: "nearest" }), frame.focus());
  details.ontoggle = () => details.open && (frame.src ? enter() : (frame.src = frame.dataset.src));
  frame.onload = () => frame.src && enter();
  // The trace keeps its step in its address, so full screen goes on from there.
  const link = details.querySelector("a");
  link.onclick = link.onauxclick = () => {
    link.hash = frame.contentWindow.location.hash || link.hash;
  };
});

// These two pages keep what you chose after the #, and it means the same in both languages.
each("body:has(#compare, #play) a.twin", (twin) => {
  twin.onclick = twin.onauxclick = () => void (twin.hash = location.hash);
});

each("details.exercise", (details) => {
  details.ontoggle = async () => details.open && (await import("./exercise.js")).open(details);
  if (location.hash === `#${details.id}`) details.open = true;
});

each("#compare", async (node) => (await import("./compare.js")).start(node));
each("#play", async (node) => (await import("./play.js")).start(node));
each("#progress", async (node) => (await import("./saved.js")).showProgress(node));

each(".listing", () => {
  for (const range of new URLSearchParams(location.search).get("lines")?.split(",") ?? []) {
    const [first, last] = range.split("-").map(Number);
    each(
      ".listing code > span",
      (line, i) => i + 1 >= first && i < last && line.classList.add("quoted"),
    );
  }
});

each("#search", (form) => {
  const [input, shown] = [form.querySelector("input"), document.getElementById("__search")];
  input.onfocus = () => (shown.checked = true);
  input.oninput = async () => (await import("./search.js")).search(input);
  shown.addEventListener("change", () => shown.checked && setTimeout(() => input.focus(), 200));
  form.onsubmit = () => (document.querySelector(".md-search-result__link")?.click(), false);
  const results = document.querySelector(".md-search-result__list");
  results.addEventListener("click", () => (shown.checked = false));
  const box = form.closest(".md-search");
  box.addEventListener(
    "focusout",
    (event) => event.relatedTarget && !box.contains(event.relatedTarget) && (shown.checked = false),
  );
  box.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    shown.checked = false;
    event.target.blur();
  };
});
