// Search over the index that MkDocs writes. Accents and case make no difference.
import { el, fetchJson, root, words } from "./site.js";

// One character for one, so that a place in the folded text is the same place in the real one.
const fold = (text) =>
  text.replace(/[^\0-\x7f]/g, (c) => (/[đĐ]/.test(c) ? "d" : c.normalize("NFD")[0])).toLowerCase();
const plain = (html) => new DOMParser().parseFromString(html, "text/html").body.textContent;
let sections;

async function load() {
  const { docs } = await fetchJson("search/search_index.json");
  const titles = new Map(docs.map((doc) => [doc.location, plain(doc.title)]));
  return docs.map(({ location }, i) => {
    const title = [...new Set([titles.get(location.split("#")[0]), titles.get(location)])].join(
      " › ",
    );
    const text = plain(docs[i].text.replaceAll("<", " <"));
    return { location, title, text, inTitle: fold(title), inText: fold(text) };
  });
}

function score({ location, inTitle, inText }, phrase) {
  const terms = phrase.split(" ");
  if (!terms.every((term) => inTitle.includes(term) || inText.includes(term))) return 0;
  const ownLanguage = location.startsWith("vi/") === (document.documentElement.lang === "vi");
  return (
    1 +
    100 * ownLanguage +
    20 * inTitle.includes(phrase) +
    3 * Math.min(5, inText.split(phrase).length - 1)
  );
}

function result({ location, title, text, inText }, phrase) {
  const at = Math.max(
    0,
    (inText.includes(phrase) ? inText.indexOf(phrase) : inText.indexOf(phrase.split(" ")[0])) - 50,
  );
  const body = el(
    "article",
    { className: "md-search-result__article md-typeset" },
    el("h2", {}, title),
    el("p", {}, text.slice(at, at + 180)),
  );
  return el(
    "li",
    { className: "md-search-result__item" },
    el("a", { className: "md-search-result__link", href: new URL(location, root) }, body),
  );
}

export async function search(input) {
  const [all, { found }] = await Promise.all([(sections ??= load()), words()]);
  const phrase = fold(input.value.normalize("NFC")).trim().replace(/\s+/g, " ");
  const hits = all
    .map((section) => [phrase && score(section, phrase), section])
    .filter(([points]) => points);
  hits.sort((a, b) => b[0] - a[0]);
  document.querySelector(".md-search-result__meta").textContent = `${found} ${hits.length}`;
  document
    .querySelector(".md-search-result__list")
    .replaceChildren(...hits.slice(0, 30).map(([, section]) => result(section, phrase)));
}
