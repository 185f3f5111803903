import sys

from course.docs.pages import refresh
from course.docs.translations import problems, translations
from oneloop.chapters import ROOT
from s03_permissions.sandbox import why_unavailable

check = "--check" in sys.argv
if not check and (problem := why_unavailable()):
    print(f"The generated parts stay as they are, since the demos have no sandbox: {problem}")
    sys.exit()
pages = [
    *ROOT.glob("README*.md"),
    *ROOT.glob("s[0-9][0-9]_*/README.md"),
    *ROOT.glob("docs/**/*.md"),
]
only = [word for word in sys.argv[1:] if not word.startswith("-")]  # such as s03, to save time
pages = [page for page in pages if not only or any(word in str(page) for word in only)]
stale = refresh(sorted(pages), write=not check)
for path in stale:
    print(f"{'stale' if check else 'rewrote'}: {path.relative_to(ROOT)}")
behind = [(path, problem) for path in translations() for problem in problems(path)]
for path, problem in behind:
    print(f"{path.relative_to(ROOT).as_posix()}: {problem}")
if check and behind:
    sys.exit("Bring each translation up to date. Then record that: python run.py follows FILE")
if check and stale:
    sys.exit("Run `python run.py docs`, and commit what changes.")
