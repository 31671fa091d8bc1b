"""A selection in plain values, term by term."""

from typing import Any

from hamsift.errors import NotReady
from hamsift.selection.preparation import TermCounts
from hamsift.selection.rankings import contingency
from hamsift.selection.selectors import HybridSelector, Selector


def listing(data: TermCounts, selector: Selector) -> dict[str, Any]:
    """Fits the selector. `spam` and `ham` count messages: all, or those that hold a term."""
    selector.fit(data.counts, data.is_spam)
    if not len(selector.order_):
        raise NotReady(f"no term is left: the method dropped all {len(data.terms):,}")
    table = contingency(data.counts, data.is_spam)

    def entry(column: int, **more: str) -> dict[str, Any]:
        counts = {"spam": int(table.a[column]), "ham": int(table.b[column])}
        score = {"score": float(selector.scores_[column])} if hasattr(selector, "scores_") else {}
        return {"term": data.terms[column], **counts, **score, **more}

    found = {
        "spam": int(data.is_spam.sum()),
        "ham": int((~data.is_spam).sum()),
        "candidates": len(data.terms),
        "terms": [entry(column) for column in selector.order_],
    }
    if isinstance(selector, HybridSelector):
        _, negative, weak, redundant, masked_by = selector.pruning_
        found["dropped"] = [
            *(
                entry(column, reason="redundant", by=data.terms[by])
                for column, by in zip(redundant, masked_by, strict=True)
            ),
            *(entry(column, reason="negative") for column in negative),
            *(entry(column, reason="weak") for column in weak),
        ]
    return found
