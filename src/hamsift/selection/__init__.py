"""Choosing the terms that tell spam from ham, as scikit-learn selectors."""

from hamsift.errors import require

require("sklearn", "svm")

from hamsift.selection.selectors import (  # noqa: E402
    METHODS,
    CoverSelector,
    HybridSelector,
    RankingSelector,
    make_selector,
)

__all__ = ["METHODS", "CoverSelector", "HybridSelector", "RankingSelector", "make_selector"]
