"""Accuracy against size, one panel for each comparison."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hamsift.selection.comparison import Comparison


def draw(figure: Any, comparisons: Sequence[Comparison], path: str) -> None:
    panels = figure.subplots(1, len(comparisons), sharey=True, squeeze=False)[0]
    for axes, comparison in zip(panels, comparisons, strict=True):
        sizes = comparison.design.sizes
        for (method, estimates), marker in zip(comparison.accuracy.items(), "os^vDP", strict=False):
            means, errors = np.array(estimates).T
            axes.errorbar(sizes, means, errors, label=method, marker=marker, ms=4, capsize=2)
        axes.axhline(comparison.all_terms.mean, color="black", ls="--", lw=1, label="all terms")
        title = "As drawn" if comparison.design.repeats else "No body repeated"
        axes.set(title=title, xlabel="terms", xscale="log")
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("accuracy (%) ± standard error")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=120)
