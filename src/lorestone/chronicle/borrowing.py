"""Borrowing the model of a client that talks to its provider itself. Its extension fetches each question."""

import threading
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from lorestone.core.connection import Prompt
from lorestone.core.entry import Frozen
from lorestone.core.errors import NotFoundError, UnavailableError
from lorestone.store.tables import new_id

# An extension asks after each reply and each answer, and waits this long for more.
_LISTENS_SECONDS = 8
_FETCHED_SECONDS = 15


class Question(Frozen):
    """For the client's own model."""

    id: str
    system: str
    prompt: str


class Answer(Frozen):
    text: str = ""
    # Why the model gave none.
    problem: str = ""


class ClientModel:
    def __init__(self) -> None:
        # In tokens, or 0 where the client hasn't said.
        self.context = 0
        self._waiting = SimpleQueue[tuple[Question, threading.Event]]()
        self._open: dict[str, Future[Answer]] = {}

    def ask(self, prompt: Prompt, seconds: float) -> str:
        question, fetched = (
            Question(id=new_id(), system=prompt.system, prompt=prompt.question),
            threading.Event(),
        )
        answered = self._open[question.id] = Future()
        self._waiting.put((question, fetched))
        try:
            if not fetched.wait(_FETCHED_SECONDS):
                raise UnavailableError("The chat client, whose model it borrows, has been closed.")
            answer = answered.result(seconds)
        except TimeoutError:
            raise UnavailableError("The chat client's model didn't answer in time.") from None
        finally:
            del self._open[question.id]
        if answer.problem:
            raise UnavailableError(f"The chat client's model failed: {answer.problem[:200]}")
        return answer.text

    def next_question(self) -> Question | None:
        try:
            while True:
                question, fetched = self._waiting.get(timeout=_LISTENS_SECONDS)
                if question.id in self._open:
                    fetched.set()
                    return question
        except Empty:
            return None

    def answer(self, question_id: str, answer: Answer) -> None:
        answered = self._open.get(question_id)
        if answered is None or answered.done():
            raise NotFoundError("Nothing waits for that answer any longer.")
        answered.set_result(answer)


class ClientModels(dict[str, ClientModel]):
    """By campaign, while its latest request came from an extension that lends."""
