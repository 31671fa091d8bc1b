"""From labelled texts to a model. The only part of the engine that needs scikit-learn."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from hamsift.engines.svm.model import SvmModel
from hamsift.engines.svm.settings import SvmSettings
from hamsift.errors import NotReady
from hamsift.features.scripts import NAMES, script_of
from hamsift.features.words import stop_words
from hamsift.selection import make_selector
from hamsift.selection.preparation import count_terms, sample_for_selecting, without_rare_terms
from hamsift.selection.rankings import fit_svm

_DIGITS = 5


def fit_model(texts: Iterable[tuple[str, bool]], settings: SvmSettings) -> SvmModel:
    """Takes (text, is_spam), the texts being from `Segmenter.spaced`. May raise NotReady."""
    selector = make_selector(settings.method, settings.terms or None)
    spam_by_script: Counter[int] = Counter()
    ham_by_script: Counter[int] = Counter()

    def tallied() -> Iterator[tuple[str, bool]]:
        for text, is_spam in texts:
            (spam_by_script if is_spam else ham_by_script)[script_of(text)] += 1
            yield text, is_spam

    data = count_terms(tallied(), stop_words(settings.stop_words))
    data = without_rare_terms(data, settings.min_count)
    sample = sample_for_selecting(data)
    chosen = selector.fit(sample.counts, sample.is_spam).order_
    if not len(chosen):
        raise NotReady(f"no term is left: {settings.method} dropped all {len(data.terms):,}")
    data = data.of_columns(chosen)
    weighting, svm = fit_svm(data.counts, data.is_spam)
    return SvmModel(
        method=settings.method,
        korean=settings.korean,
        spam_score=settings.spam_score,
        ham_score=settings.ham_score,
        scripts={
            NAMES[script]: round(_caution(spam_by_script[script], ham), _DIGITS)
            for script, ham in sorted(ham_by_script.items())
            if script and ham >= settings.min_ham
        },
        bias=round(svm.intercept_[0], _DIGITS),
        terms={
            term: (round(idf, _DIGITS), round(weight, _DIGITS))
            for term, idf, weight in zip(data.terms, weighting.idf_, svm.coef_[0], strict=True)
        },
    )


def _caution(spam: int, ham: int) -> float:
    """An SVM leans towards spam where ham is scarce, by itself or beside the spam."""
    return 1 / math.sqrt(ham) + 0.25 * math.log(max(1, spam / ham))
