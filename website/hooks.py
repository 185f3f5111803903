"""What MkDocs calls as it builds the site."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page

from course.classroom import copy_course
from course.docs.transcripts import trace_page
from course.evidence.recorded import SIDES, recorded_chapters, recording_of
from course.trace import PAGE, read_trace, render
from oneloop.chapters import all_chapters, source
from website import compare, languages, sources
from website.bundle import WEB, bundle
from website.decorate import decorate
from website.widgets import WORDS, exercise_data

AS_THEY_ARE = "site.css site.js search.js compare.js exercise.js saved.js play.js python.js"
SOURCE = "---\nsearch: {{exclude: true}}\nhide: [toc, navigation]\n---\n# `{}`\n"


def on_config(config: MkDocsConfig) -> None:
    for entry in config.nav or []:
        if "Chapters" in entry:
            entry["Chapters"] = [f"chapters/{chapter.name}.md" for chapter in all_chapters()]
    config.nav = [*(config.nav or []), {"vi": languages.translated(config.nav or [])}]


def on_nav(nav: Navigation, config: MkDocsConfig, files: Files) -> None:
    config.extra["vietnamese"], config.extra["files"] = languages.split_off(nav), files


def on_page_context(context: dict[str, Any], page: Page, config: MkDocsConfig, **_: object) -> None:
    context["twin"] = languages.switch(page, config.extra["files"])
    config.theme["language"] = "vi" if page.file.src_uri.startswith("vi/") else "en"
    if config.theme["language"] == "vi":
        context["nav"] = config.extra["vietnamese"]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in sources.shown():
        files.append(File.generated(config, f"source/{path}.md", content=SOURCE.format(path)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    return decorate(markdown, page.file.src_uri)


def on_page_content(html: str, page: Page, **_: object) -> str:
    folder, _slash, path = page.file.src_uri.partition("/")
    return html + sources.listing(path.removesuffix(".md")) if folder == "source" else html


def on_post_build(config: MkDocsConfig) -> None:
    site = Path(config.site_dir)
    made = {f"web/{name}": source(WEB / name) for name in AS_THEY_ARE.split()}
    made["web/messages.css"] = source(PAGE / "messages.css")
    made["web/messages.js"] = source(PAGE / "messages.js") + "export { messageView };\n"
    made |= {f"web/words-{language}.json": json.dumps(WORDS[language]) for language in WORDS}
    made |= compare.pieces()
    for chapter in all_chapters():
        made[f"traces/{chapter.short}.html"] = trace_page(chapter.short)
        for language in WORDS:
            data = exercise_data(chapter, language)
            made[f"exercises/{chapter.short}-{language}.json"] = json.dumps(data)
    for short in recorded_chapters():
        both = [read_trace(recording_of(short, side)) for side in SIDES]
        made[f"traces/{short}-recorded.html"] = render(both[0], both)
    for name, text in made.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text, encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        copy_course(Path(scratch, "one-loop"))
        shutil.make_archive(str(site / "one-loop"), "zip", scratch)
    if shutil.which("npm"):
        bundle(site / "python")
    else:
        print(f"npm was not found, so {site.name}/ has no editor and no Python. Install Node.js.")
