// Search over the index that MkDocs writes. Accents and case make no difference.
import { el, fetchJson, root, words } from "./site.js";

// One character for one, so that a place in the folded text is the same place in the real one.
const fold = (text) =>
  text.replace(/[^\0-\x7f]/g, (c) => (/[đĐ]/.test(c) ? "d" : c.normalize("NFD")[0])).toLowerCase();
const plain = (html) => new DOMParser().parseFromString(html, "text/html").body.textContent;
const STOP_WORDS = new Set("a an are do does gi how i is la the what why".split(" "));
let loading;

async function load() {
  const [{ docs }, { default: MiniSearch }] = await Promise.all([
    fetchJson("search/search_index.json"),
    import(new URL("python/minisearch.js", root)),
  ]);
  const titles = new Map(docs.map((doc) => [doc.location, plain(doc.title)]));
  const index = new MiniSearch({
    idField: "location",
    fields: ["title", "text"],
    storeFields: ["page", "title", "text"],
    processTerm: (term) => (STOP_WORDS.has(fold(term)) ? null : fold(term)),
    searchOptions: {
      prefix: true,
      combineWith: "AND",
      boost: { title: 3 },
      boostDocument: (location) => (location.includes("chapters/") ? 2 : 1),
    },
  });
  for (const { location, text } of docs) {
    const page = location.split("#")[0];
    const title = [...new Set([titles.get(page), titles.get(location)])].join(" › ");
    index.add({ location, page, title, text: plain(text.replaceAll("<", " <")) });
  }
  return index;
}

// The best section of each page, with the pages in the reader's language first.
function find(index, query) {
  const quoted = [...query.matchAll(/["“](.+?)["”]/g)].map(([, phrase]) => fold(phrase));
  const filter = (hit) => quoted.every((part) => fold(`${hit.title} ${hit.text}`).includes(part));
  const pages = Map.groupBy(index.search(query, { filter }), (hit) => hit.page);
  const isOwn = (hit) => hit.page.startsWith("vi/") === (document.documentElement.lang === "vi");
  // A page that speaks of the subject in several sections is probably about it.
  const weight = (hit) => hit.score * Math.log(1 + pages.get(hit.page).length);
  const best = [...pages.values()].map(([hit]) => hit);
  return best.sort((a, b) => isOwn(b) - isOwn(a) || weight(b) - weight(a));
}

function result({ id, title, text, terms }) {
  const start = text.lastIndexOf(" ", fold(text).indexOf(terms[0]) - 50) + 1;
  const snippet = text.slice(start).match(/^.{0,180}(?=\s|$)/s)?.[0] ?? "";
  const body = el(
    "article",
    { className: "md-search-result__article md-typeset" },
    el("h2", {}, title),
    el("p", {}, snippet),
  );
  return el(
    "li",
    { className: "md-search-result__item" },
    el("a", { className: "md-search-result__link", href: new URL(id, root) }, body),
  );
}

export async function search(input) {
  const [text, meta] = [await words(), document.querySelector(".md-search-result__meta")];
  const index = await (loading ??= load()).catch(() => (loading = null));
  const hits = index ? find(index, input.value.normalize("NFC")) : [];
  meta.textContent = index ? `${text.found} ${hits.length}` : text.cannot_search;
  document.querySelector(".md-search-result__list").replaceChildren(...hits.slice(0, 30).map(result));
}
