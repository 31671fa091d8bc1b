"""hamsift's engines and the peers behind one interface. Each starts empty."""

import contextlib
import functools
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpora import as_mail
from benchmarks.peers.rspamd import Rspamd
from hamsift.errors import NotReady
from hamsift.evaluation.replay import throw_away_filter
from hamsift.verdict import Verdict


class Contestant(NamedTuple):
    judge: Callable[[bytes | str], Verdict]
    learn: Callable[[bytes | str, bool], object]


def _verdict(score: float, ham_below: float, spam_above: float) -> Verdict:
    label = "spam" if score > spam_above else "ham" if score < ham_below else "unsure"
    return Verdict(label, float("nan"), score)


@contextlib.contextmanager
def hamsift(engine: str) -> Iterator[Contestant]:
    with throw_away_filter(engine) as spam_filter:

        def judge(message: bytes | str) -> Verdict:
            try:
                return spam_filter.classify(message)
            except NotReady:
                return Verdict("unsure", 0.5, 0.0)

        yield Contestant(
            judge, lambda m, is_spam: spam_filter.learn(m, "spam" if is_spam else "ham")
        )


@contextlib.contextmanager
def bogofilter() -> Iterator[Contestant]:
    """Its own defaults, with no configuration file."""
    with tempfile.TemporaryDirectory() as folder:

        def run(option: str, message: bytes | str) -> bytes:
            command = ["bogofilter", "-C", "-d", folder, option]
            return subprocess.run(command, input=as_mail(message), capture_output=True).stdout

        yield Contestant(
            lambda message: _verdict(float(run("-TT", message) or 0.52), 0.45, 0.99),
            lambda message, is_spam: run("-s" if is_spam else "-n", message),
        )


_CRM_FLAGS = "<osb unique microgroom>"
_CRM_SCORE = (
    f"-{{ isolate (:s:); {{ classify {_CRM_FLAGS} (spam.css | ham.css) (:s:) }};"
    r" match [:s:] (:: :r:) /pR: *(-?[0-9.]+)/; output /:*:r:/ }"
)


@contextlib.contextmanager
def crm114() -> Iterator[Contestant]:
    """OSB on the first 16,000 bytes, learning only where its margin is under 10."""
    with tempfile.TemporaryDirectory() as folder:

        def run(program: str, message: bytes | str) -> bytes:
            data = (message if isinstance(message, bytes) else message.encode())[:16_000]
            return subprocess.run(
                ["crm", program], input=data, capture_output=True, cwd=folder
            ).stdout

        @functools.lru_cache(maxsize=1)
        def score(message: bytes | str) -> float:
            return float(run(_CRM_SCORE, message) or 0)

        def teach(message: bytes | str, is_spam: bool) -> None:
            run(f"-{{ learn {_CRM_FLAGS} ({'spam' if is_spam else 'ham'}.css) }}", message)
            score.cache_clear()

        def learn(message: bytes | str, is_spam: bool) -> None:
            if score(message) * (1 if is_spam else -1) < 10:
                teach(message, is_spam)

        for is_spam in (False, True):  # it cannot classify until both files exist
            teach("", is_spam)
        assert len(list(Path(folder).iterdir())) == 2
        yield Contestant(lambda message: _verdict(score(message), -10, 10), learn)


@contextlib.contextmanager
def rspamd() -> Iterator[Contestant]:
    with Rspamd() as peer:
        yield Contestant(
            lambda message: _verdict(peer.score(as_mail(message)), 0.05, 0.95),
            lambda message, is_spam: peer.learn(as_mail(message), is_spam),
        )


def scikit_learn_parts():
    """A vectoriser of character 2- to 4-grams, and a passive-aggressive linear classifier."""
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.linear_model import SGDClassifier

    vectoriser = HashingVectorizer(
        analyzer="char_wb", ngram_range=(2, 4), binary=True, alternate_sign=False, n_features=2**18
    )
    return vectoriser, SGDClassifier(loss="hinge", penalty=None, learning_rate="pa1", eta0=1.0)


@contextlib.contextmanager
def scikit_learn() -> Iterator[Contestant]:
    """For texts only, since it reads no mail."""
    vectoriser, classifier = scikit_learn_parts()
    vector = functools.lru_cache(maxsize=1)(lambda text: vectoriser.transform([text]))

    def judge(text: bytes | str) -> Verdict:
        score = classifier.decision_function(vector(text))[0] if hasattr(classifier, "coef_") else 0
        return _verdict(float(score), -0.5, 0.5)

    yield Contestant(
        judge, lambda text, is_spam: classifier.partial_fit(vector(text), [is_spam], [False, True])
    )


FILTERS = {
    "hamsift": functools.partial(hamsift, "online"),
    "graham": functools.partial(hamsift, "graham"),
    "bogofilter": bogofilter,
    "CRM114": crm114,
    "Rspamd": rspamd,
    "scikit-learn": scikit_learn,
}
