import sys

from course.chapters import ROOT
from course.docs.pages import refresh
from s03_permissions.details.sandbox import why_unavailable

check = "--check" in sys.argv
if not check and (problem := why_unavailable()):
    print(f"The generated parts stay as they are, since the demos have no sandbox: {problem}")
    sys.exit()
pages = [ROOT / "README.md", *ROOT.glob("s[0-9][0-9]_*/README.md"), *ROOT.glob("docs/**/*.md")]
only = [word for word in sys.argv[1:] if not word.startswith("-")]  # such as s03, to save time
pages = [page for page in pages if not only or any(word in str(page) for word in only)]
stale = refresh(sorted(pages), write=not check)
for path in stale:
    print(f"{'stale' if check else 'rewrote'}: {path.relative_to(ROOT)}")
if check and stale:
    sys.exit("Run `python run.py docs`, and commit what changes.")
