"""A verdict in SpamAssassin's terms, which mail servers and clients already understand."""

import math

from hamsift.verdict import Verdict

SPAM_POINTS = 5.0
_CERTAIN = 1e-9  # probabilities nearer to 0 or 1 than this all give about 20 points


def points(verdict: Verdict) -> float:
    """The log-odds of spam to one decimal, moved so that 5.0 or more means spam exactly."""
    probability = min(max(verdict.probability, _CERTAIN), 1 - _CERTAIN)
    odds = round(math.log(probability / (1 - probability)), 1) + 0.0  # no "-0.0"
    return max(odds, SPAM_POINTS) if verdict.label == "spam" else min(odds, SPAM_POINTS - 0.1)


def spam_headers(verdict: Verdict) -> list[tuple[str, str]]:
    is_spam, score = verdict.label == "spam", points(verdict)
    return [
        *([("X-Spam-Flag", "YES")] if is_spam else []),
        (
            "X-Spam-Status",
            f"{'Yes' if is_spam else 'No'}, score={score:.1f} required={SPAM_POINTS}",
        ),
        *([("X-Spam-Level", "*" * int(score))] if score >= 1 else []),
        ("X-Spam-Verdict", verdict.label),
        ("X-Spam-Probability", f"{verdict.probability:.4f}"),
    ]
