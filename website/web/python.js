// The page's side of the worker, and the terminal that its words go to.
import { el, root } from "./site.js";

export const canPause = "Suspending" in WebAssembly;
const MAX_SHOWN = 2000; // pieces of output. A loop may print for ever.

export function startPython(onMessage) {
  const worker = new Worker(new URL("python/worker.js", root), { type: "module" });
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onerror = () => onMessage({ crashed: "" });
  return worker;
}

export function terminal(label) {
  const node = el("pre", { className: "terminal", tabIndex: 0, role: "log", ariaLabel: label });
  let scrolling = 0;
  node.say = (text, style = "") => {
    node.append(el("span", { className: style }, text));
    if (node.childNodes.length > MAX_SHOWN) node.firstChild.remove();
    scrolling ||= requestAnimationFrame(
      () => ([scrolling, node.scrollTop] = [0, node.scrollHeight]),
    );
  };
  return node;
}
