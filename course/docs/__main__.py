import sys

from course.chapters import ROOT
from course.docs.pages import refresh

check = sys.argv[1:] == ["--check"]
stale = refresh([ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))], write=not check)
for path in stale:
    print(f"{'stale' if check else 'rewrote'}: {path.relative_to(ROOT)}")
if check and stale:
    sys.exit("Run `make docs`, and commit what changes.")
