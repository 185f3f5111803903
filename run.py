"""Sets One Loop up in .venv, then starts it. Only Python is needed. Try: python run.py --help"""

import sys

# An old Python must get this far, so this file uses no newer syntax.
if sys.version_info < (3, 7):  # noqa: UP036
    sys.exit("One Loop needs Python 3.11 or later. Try python3, or get it from python.org.")

from course.launcher.tasks import main

sys.exit(main(sys.argv[1:]))
