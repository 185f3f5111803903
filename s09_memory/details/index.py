"""The index for searching the notes, with SQLite's FTS5. It is only a copy of the files."""

import marshal
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from common.runtime.saved.database import transaction
from s09_memory.details.notes import Notes

SCHEMA = [
    "CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT UNIQUE, stamp INTEGER)",
    "CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'porter unicode61')",
    "CREATE TABLE checked (sum INTEGER)",
]
MAX_WORDS = 40  # of one query
MAX_INDEXED = 100_000  # characters of one note
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese put no spaces between words.
COMMON = """a about all an and any are as at be but by can could did do does for from has have how
i if in into is it its me my no not of on or our please s should so t that the their them then there
these this to us was we were what when where which who why will with would you your"""


def search_words(query: str) -> list[str]:
    common = set(COMMON.split())
    return [word for word in dict.fromkeys(words_of(query[:5_000])) if word not in common][
        :MAX_WORDS
    ]


@contextmanager
def open_index(notes: Notes) -> Iterator[Connection]:
    with transaction(notes.folder.with_name("memory-index.sqlite"), SCHEMA) as db:
        refresh(db, notes)
        yield db


def refresh(db: Connection, notes: Notes) -> None:
    """Index again each file that has changed, whoever changed it."""
    now = notes.stamps()
    checksum = zlib.crc32(marshal.dumps(now, 2))  # Far quicker than reading every row.
    if db.execute("SELECT 1 FROM checked WHERE sum = ?", [checksum]).fetchone():
        return
    db.execute("REPLACE INTO checked (rowid, sum) VALUES (1, ?)", [checksum])
    indexed = dict(db.execute("SELECT name, stamp FROM files"))
    for name, _ in indexed.items() - now.items():
        db.execute("DELETE FROM words WHERE rowid = (SELECT id FROM files WHERE name = ?)", [name])
        db.execute("DELETE FROM files WHERE name = ?", [name])
    for name, stamp in sorted(now.items() - indexed.items()):
        id = db.execute("INSERT INTO files (name, stamp) VALUES (?, ?)", (name, stamp)).lastrowid
        text = " ".join(words_of(f"{name} {notes.read(name, MAX_INDEXED)}"))
        db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (id, text))


def words_of(text: str) -> list[str]:
    """Without case or accents. Where there are no spaces, each pair of characters is a word."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("đ", "d"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = []
    for unspaced, word in re.findall(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)", plain):
        pairs = [unspaced[start : start + 2] for start in range(len(unspaced) - 1)]
        words += pairs or [unspaced or word]
    return words
