"""What loading tells the user: notes on what was done, and questions it cannot answer itself."""

from typing import Any

import numpy as np

from swjm_core.arrays import Ints, distinct
from swjm_core.errors import InputError


class Note(str):
    """A sentence on one cleaning rule. `rows` are the file rows it touched; `review` asks for a person's look.

    A note that quotes cells must give `shareable`, the same news without them, which is what reports print.
    """

    rows: Ints
    review: bool
    shareable: str

    def __new__(cls, text: str, rows: Any = (), review: bool = False, shareable: str = "") -> "Note":
        note = super().__new__(cls, text)
        note.shareable = shareable or str(text)
        note.rows, note.review = distinct(np.asarray(rows, dtype=np.int64)), review
        return note


class Question(InputError):
    """The file can be read in more than one way. `option` names the choice that settles it."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option
