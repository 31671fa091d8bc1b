"""Time and memory of selecting terms on ccert2005, from segmented text to the chosen terms.

python -m benchmarks.selection CORPORA_FOLDER
"""

import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from hamsift.features.words import Segmenter, stop_words
from hamsift.reading import read
from hamsift.selection import make_selector
from hamsift.selection.preparation import count_terms, without_rare_terms
from hamsift.sources import read_sources

SIZES = {"the paper's": 1_000, "ten times that": 10_000, "all": None}


def measure(method: str, texts: list[tuple[str, bool]]) -> str:
    start = time.process_time()
    data = without_rare_terms(count_terms(texts, stop_words(["zh"])), 5)
    kept = make_selector(method).fit(data.counts, data.is_spam).order_
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return f"{len(data.terms):7,} {len(kept):6,} {seconds:7.2f} {megabytes:8.0f}"


def main(corpora: Path) -> None:
    segmenter = Segmenter()
    texts = [
        (segmenter.spaced(read(item.message).text), item.label == "spam")
        for item in read_sources([corpora / "ccert2005/full/index"])
        if item.message
    ]
    random.Random(0).shuffle(texts)
    print("method  size            messages   terms   kept   CPU s  peak MB")
    for method in ("ig-imp", "cover"):
        for name, size in SIZES.items():
            # A new process for each, so that the peak is this run's own.
            with ProcessPoolExecutor(1, get_context("forkserver")) as process:
                figures = process.submit(measure, method, texts[:size]).result()
            print(f"{method:7} {name:15} {len(texts[:size]):8,} {figures}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
