"""How long recall takes among 10,000 notes. Each search also checks every file for changes."""

import random
import statistics
import time

from benchmarks.stage import quiet_demo
from s09_memory.code import build
from s09_memory.details.notes import Notes
from s09_memory.idea import search


def recall_times(count: int) -> tuple[float, float]:
    """Seconds for the first search, which builds the index, and the median of those after it."""
    choose = random.Random(0).choices
    vocabulary = [f"word{rank}" for rank in range(1, 20_000)]
    weights = [1 / (rank + 50) for rank in range(1, 20_000)]  # as in prose, less its stop words
    words = iter(choose(vocabulary, weights, k=count * 30 + 1_000))

    def text(length: int) -> str:
        return " ".join(next(words) for _ in range(length))

    with quiet_demo(build) as demo:
        notes = Notes(demo.start())
        notes.folder.mkdir(parents=True)
        for number in range(count):
            (notes.folder / f"note-{number}.md").write_text(text(30))
        times = []
        for _ in range(51):
            query, began = text(12), time.perf_counter()
            assert search(notes, query, 3)
            times.append(time.perf_counter() - began)
    return times[0], statistics.median(times[1:])


if __name__ == "__main__":
    first, usual = recall_times(10_000)
    print(f"Recall at 10,000 notes: {usual * 1000:.0f} ms. Building the index: {first:.1f} s")
