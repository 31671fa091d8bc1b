"""What `hamsift features` prints."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from hamsift.cli.terminal import aligned, printable
from hamsift.selection.comparison import Comparison, Estimate


def print_listing(listing: dict[str, Any], *, as_json: bool, dropped: bool) -> None:
    if as_json:
        print(json.dumps(listing))
        return
    print(
        f"{listing['method']}: {len(listing['terms']):,} of {listing['candidates']:,} terms "
        f"in {listing['spam']:,} spam and {listing['ham']:,} ham"
    )
    _print_terms(listing["terms"])
    if "dropped" in listing:
        reasons = Counter(term["reason"] for term in listing["dropped"])
        print(
            f"\ndropped {reasons['negative']:,} for a negative SVM weight, {reasons['weak']:,} for "
            f"a low chi-square and {reasons['redundant']:,} as redundant"
            + ("" if dropped else " (--dropped lists those)")
        )
        if dropped:
            _print_terms([term for term in listing["dropped"] if term["reason"] == "redundant"])


def _print_terms(terms: list[dict[str, Any]]) -> None:
    if not terms:
        return
    columns = {
        key: form
        for key, form in (("spam", ","), ("ham", ","), ("score", ".4f"))
        if key in terms[0]
    }
    rows = [["", *columns], *(["", *(format(t[k], f) for k, f in columns.items())] for t in terms)]
    # Terms come last, where characters of double width put no column out of line.
    names = [f"{t['term']}  (masked by {t['by']})" if "by" in t else t["term"] for t in terms]
    for line, name in zip(aligned(rows), ["term", *names], strict=True):
        print(f"{line}  {printable(name)}")


def print_comparisons(comparisons: Sequence[Comparison], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"comparisons": _plain(comparisons)}))
    else:
        print("\n\n".join("\n".join(_lines(comparison)) for comparison in comparisons))


def _lines(comparison: Comparison) -> list[str]:
    design = comparison.design
    rows = [["terms", *map(str, design.sizes)]]
    rows += [[method, *map(_shown, row)] for method, row in comparison.accuracy.items()]
    if last := list(comparison.against_best_other)[-1:]:
        for title, differences in (
            ("best other", comparison.against_best_other),
            ("all terms", comparison.against_all_terms),
        ):
            rows.append([f"{last[0]} - {title}", *(_shown(e, "+") for e in differences[last[0]])])
    return [
        f"{'as drawn' if design.repeats else 'no body repeated'}: {design.draws} draws, "
        f"training on {design.train:,} and testing on {design.test:,} of each class",
        "accuracy in % ± its standard error",
        *aligned(rows),
        f"all {comparison.terms.mean:,.0f} terms: {_shown(comparison.all_terms)}",
        *(
            f"{method} at its own size, {size.mean:,.0f}±{size.standard_error:.0f} terms: "
            + _shown(comparison.own_accuracy[method])
            for method, size in comparison.own_size.items()
        ),
    ]


def _shown(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.mean:{sign}.2f}±{estimate.standard_error:.2f}"


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value
