"""The ROC curve and the learning curve of a replay."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from hamsift.errors import SettingsError, require
from hamsift.evaluation.measures import misranked_percent, sorted_scores
from hamsift.evaluation.replay import Judged

_POINTS = 40


def new_figure(path: str) -> Any:
    """Fails before any long work, if matplotlib is missing or the file cannot be written."""
    figure = require("matplotlib.figure", "plot").Figure(figsize=(10, 4), layout="constrained")
    if path.rpartition(".")[2].lower() not in figure.canvas.get_supported_filetypes():
        raise SettingsError(f"cannot tell what kind of picture {path} is: end it in .png or .svg")
    if not os.access(f"{os.path.dirname(path) or '.'}/.", os.W_OK) or os.path.isdir(path):
        raise OSError(f"cannot write {path}: name a file in a folder that you can write to")
    return figure


def draw(figure: Any, results: Sequence[Judged], path: str) -> None:
    roc, learning = figure.subplots(1, 2)
    spam, ham = sorted_scores(results)
    lost = [100 * count / len(ham) for count in range(len(ham))]
    missed = [100 * bisect_right(spam, score) / len(spam) for score in reversed(ham)]
    roc.step(lost, missed, where="post")
    roc.set(title="ROC", xlabel="ham lost (%)", ylabel="spam missed (%)", xlim=(0, 100))
    roc.set_xscale("symlog", linthresh=0.01)

    sizes = sorted({round(len(results) ** (step / _POINTS)) for step in range(_POINTS + 1)})
    curve = {size: misranked_percent(*sorted_scores(results[:size])) for size in sizes}
    known = {size: error for size, error in curve.items() if error is not None}
    learning.plot(list(known), list(known.values()))
    learning.set(title="Learning", xlabel="messages", ylabel="(1−ROCA)% so far", xscale="log")

    for axes in (roc, learning):
        axes.set_yscale("symlog", linthresh=0.01)
        axes.set_ylim(0, 100)
        axes.grid(alpha=0.3)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,g}")
    figure.savefig(path, dpi=120)
