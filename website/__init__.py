"""The course as a static site: what `python run.py docs` adds to the pages in docs/."""
