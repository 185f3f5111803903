"""Two editions in one site: each has its own navigation, and a page links to its twin."""

from typing import Any

from mkdocs.structure.files import Files
from mkdocs.structure.nav import Navigation, Section
from mkdocs.structure.pages import Page

from oneloop.chapters import ROOT
from website.widgets import WORDS

VIETNAMESE = "Tiếng Việt"


def translated(nav: list[Any]) -> list[Any]:
    """The entries of mkdocs.yml's `nav` that have a Vietnamese page."""
    kept: list[Any] = []
    for entry in nav:
        title, inner = next(iter(entry.items())) if isinstance(entry, dict) else (None, entry)
        if isinstance(inner, list):
            inner = translated(inner)
        else:
            inner = f"vi/{inner}" if (ROOT / "docs/vi" / inner).exists() else None
        if inner:
            kept.append({WORDS["vi"][title]: inner} if title else inner)
    return kept


def split_off(nav: Navigation) -> Navigation:
    """Take the last section, which holds the Vietnamese pages, out of `nav`."""
    section = nav.items.pop()
    assert isinstance(section, Section)
    for item in section.children:
        item.parent = None
    pages = [page for page in nav.pages if page.file.src_uri.startswith("vi/")]
    nav.pages[-len(pages) - 1].next_page = pages[0].previous_page = None
    theirs = Navigation(section.children, pages)
    theirs.homepage = pages[0]
    return theirs


def switch(page: Page, files: Files) -> dict[str, str]:
    """The same page in the other language. An English page with no twin leads to the front."""
    path = page.file.src_uri
    if path.startswith("vi/"):
        return {"url": page.url.removeprefix("vi/"), "lang": "en", "name": "English"}
    twin = files.get_file_from_path(f"vi/{path}")
    return {"url": twin.url if twin else "vi/index.html", "lang": "vi", "name": VIETNAMESE}
