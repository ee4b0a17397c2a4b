"""Call one of our macros several times in one dbt invocation, and collect what it returns."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import yaml

from dbt_cascade.project.warehouse.session import ENTRY_MACRO, Failure, Session
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.text import parse_utc

Question = Mapping[str, Any]
"""The macro's keyword arguments."""
Answer = dict[str, Any] | Failure

_CONNECTED = "dbt_cascade is connected"
_ANSWER = "dbt_cascade answers "


def ask(
    session: Session,
    macro: str,
    questions: Sequence[Question],
    on_answer: Callable[[Question, Answer], None] = lambda question, answer: None,
) -> list[Answer]:
    """One answer to each question, in order.

    Jinja cannot catch an error, and Postgres aborts its transaction on one. So after a failure the
    remaining questions go into a new call, on a new connection.
    """
    answers: list[Answer] = []

    def receive(answer: Answer) -> None:
        answers.append(answer)
        on_answer(questions[len(answers) - 1], answer)

    while len(answers) < len(questions):
        arguments = yaml.safe_dump({"macro": macro, "questions": list(questions[len(answers) :])})
        listener = _Listener(receive)
        result = session.run(["run-operation", ENTRY_MACRO, f"--args={arguments}"], None, listener)
        if listener.interruption:
            raise listener.interruption
        if not listener.is_connected:
            raise session.cannot_connect(listener.error or result.exception)
        if len(answers) < len(questions):
            receive(Failure.of(listener.error or result.exception))
    return answers


def batch_at(start: str, grain: Grain) -> Window:
    """The batch that an answer names by its start."""
    instant = parse_utc(start)
    return Window(instant, grain.forward(instant, 1))


def batches_at(starts: Iterable[str], grain: Grain) -> Ranges:
    return Ranges(batch_at(start, grain) for start in starts)


class _Listener:
    """dbt drops what an operation returns, so the answers come as log events."""

    def __init__(self, receive: Callable[[Answer], None]) -> None:
        self._receive = receive
        self.is_connected = False
        self.error: str | None = None
        self.interruption: Exception | None = None
        """An error from the caller's own callback. dbt would report it as a failed query."""

    def __call__(self, event: Any) -> None:
        if event.info.name in ("RunningOperationCaughtError", "RunningOperationUncaughtError"):
            self.error = event.data.exc
        elif event.info.name == "JinjaLogDebug" and event.data.msg == _CONNECTED:
            self.is_connected = True
        elif event.info.name == "JinjaLogDebug" and event.data.msg.startswith(_ANSWER):
            try:
                self._receive(json.loads(event.data.msg.removeprefix(_ANSWER)))
            except Exception as error:
                self.interruption = error
                raise
