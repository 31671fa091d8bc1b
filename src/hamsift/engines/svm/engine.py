"""The batch engine: it answers from its last fit, until that is too old or must be forgotten."""

import os
from collections.abc import Iterable, Iterator, Sequence

from hamsift.document import Document
from hamsift.engines.base import Engine, Lesson, Outdated, Recall
from hamsift.engines.svm.model import SvmModel, text_of
from hamsift.engines.svm.roll import ABSENT, BEHIND, FITTED, LEFT_OUT, Roll
from hamsift.engines.svm.settings import svm_settings
from hamsift.errors import NotReady, SettingsError
from hamsift.features.words import WORDS_VERSION, Segmenter
from hamsift.files import open_private
from hamsift.settings import Settings
from hamsift.verdict import Verdict

_MOST_BEHIND = 0.1  # of the lessons fitted


class SvmEngine(Engine[str]):
    def __init__(self, settings: Settings) -> None:
        self._settings = svm_settings(settings)
        self._segmenter = Segmenter(self._settings.korean)
        self._roll: Roll
        self._model_path = ""  # while a model is open
        self.version = repr((1, WORDS_VERSION, self._settings))

    def prepare(self, document: Document) -> str:
        return self._segmenter.spaced(text_of(document))

    def build(self, folder: str, lessons: Iterable[tuple[Lesson, str]]) -> None:
        from hamsift.engines.svm.fitting import fit_model

        states = {}

        def trusted() -> Iterator[tuple[str, bool]]:
            for lesson, text in lessons:
                states[lesson.position] = FITTED if lesson.trust == 1 else LEFT_OUT
                if lesson.trust == 1:
                    yield text, lesson.is_spam

        try:
            model = fit_model(trusted(), self._settings)
        except NotReady as problem:
            if left_out := sum(state == LEFT_OUT for state in states.values()):
                raise NotReady(f"{problem} (left out for lack of trust: {left_out:,})") from None
            raise
        with open(open_private(f"{folder}/model.json"), "w", encoding="utf-8") as file:
            file.write(model.to_json())
        Roll.write(f"{folder}/roll", states)
        self.open(folder)

    def open(self, folder: str) -> None:
        self.close()
        path = f"{folder}/model.json"
        try:
            self._model_size = os.stat(path).st_size
            self._model = SvmModel.load(path)
            self._roll = Roll(f"{folder}/roll")
        except (SettingsError, FileNotFoundError) as error:
            raise Outdated from error
        self._model_path = path

    def check(self) -> None:
        try:
            self._roll.totals()
            if os.stat(self._model_path).st_size != self._model_size:
                raise Outdated
        except FileNotFoundError as error:
            raise Outdated from error

    def learn(self, lessons: Sequence[tuple[Lesson, str]], recall: Recall) -> None:
        totals = self._roll.totals()
        behind = totals[BEHIND] + sum(lesson.trust == 1 for lesson, _ in lessons)
        if behind > _MOST_BEHIND * totals[FITTED]:
            raise Outdated
        for lesson, _ in lessons:
            self._roll.mark(lesson.position, BEHIND if lesson.trust == 1 else LEFT_OUT)

    def unlearn(self, position: int) -> None:
        if self._roll.state(position) == FITTED:
            raise Outdated
        self._roll.mark(position, ABSENT)

    def judge(self, document: Document, user: str) -> Verdict:
        return self._model.classify(document)

    def explain(self, document: Document, user: str) -> Verdict:
        return self._model.explain(document)

    def describe(self) -> dict[str, int | float | str]:
        totals = self._roll.totals()
        return {
            "method": self._model.method,
            "terms": len(self._model.terms),
            "fitted": totals[FITTED],
            "behind": totals[BEHIND],
            "left_out": totals[LEFT_OUT],
        }

    def close(self) -> None:
        if self._model_path:
            self._model_path = ""
            self._roll.close()
