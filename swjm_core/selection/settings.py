"""Every choice that a fit depends on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.models.catalog import MODELS
from swjm_core.models.risks import POWER_RANGE


class Penalty(NamedTuple):
    title: str
    description: str


PENALTIES = {
    "coop": Penalty(
        "Cooperative",
        "Favours factors that push readmission and death the same way, and still lets a factor act on one alone.",
    ),
    "lasso": Penalty("Lasso", "Picks factors for each outcome separately, so neither borrows strength from the other."),
    "group": Penalty("Group", "Picks each factor for both outcomes at once, whichever way it pushes them."),
}


class Number(NamedTuple):
    """What a numeric setting may be."""

    title: str
    low: float
    high: float = math.inf
    whole: bool = False

    def require(self, value: float, title: str | None = None) -> None:
        require_number(title or self.title, value, self.low, self.high, whole=self.whole)


NUMBERS = {
    "max_iter": Number("The limit of steps (max_iter)", 1, 1_000_000, whole=True),
    "patience": Number("The patience", 1, 1_000_000, whole=True),
    "folds": Number("The number of folds", 2, 100, whole=True),
    "seed": Number("The seed", 0, whole=True),
    "eps": Number("The step size (eps)", 1e-6, 1),
    "lambda_min_ratio": Number("The smallest lambda's share (lambda_min_ratio)", 1e-6, 0.999),
    "frailty_power": Number("The frailty's power", *POWER_RANGE),
}
RULES = ("min", "1se")
SHAPES = ("auto", "straight", "curved")  # "auto" gives a measurement a curve where there is evidence of one


@dataclass(frozen=True)
class Settings:
    """`eps` and `lambda_min_ratio` default to values that suit the model and the cohort."""

    model: str = "jfm"
    penalty: str = "coop"
    frailty: bool = True
    always: tuple[str, ...] = ()  # variables that are never penalised
    eps: float | None = None  # the largest step, in standard deviations
    max_iter: int = 5000
    lambda_min_ratio: float | None = None
    patience: int = 200
    folds: int = 5
    seed: int = 0
    rule: str = "min"
    confirm: bool = True
    exactly: tuple[str, ...] = ()  # a prespecified model: just these variables and those in `always`, with no path
    shapes: str | tuple[tuple[str, str], ...] = "auto"  # one for all, or by variable; a mapping is taken too
    impute: bool = True  # multiple imputation for roles and ratios; otherwise the median stands in
    frailty_power: float | None = None  # holds the frailty's power on death, which is otherwise estimated

    def __post_init__(self) -> None:
        for field in ("always", "exactly"):
            names = getattr(self, field)
            object.__setattr__(self, field, (names,) if isinstance(names, str) else tuple(names))
        object.__setattr__(self, "shapes", _checked_shapes(self.shapes))
        require_choice("model", self.model, MODELS)
        require_choice("penalty", self.penalty, PENALTIES)
        require_choice("rule", self.rule, RULES)
        require_choice("frailty", self.frailty, (True, False))
        require_choice("confirm", self.confirm, (True, False))
        require_choice("impute", self.impute, (True, False))
        for field, number in NUMBERS.items():
            if (value := getattr(self, field)) is not None or getattr(Settings, field) is not None:
                number.require(value)

    @property
    def forced(self) -> tuple[str, ...]:
        """The variables that stay in the model whatever the evidence."""
        return tuple(dict.fromkeys(self.exactly + self.always))

    def shape_of(self, variable: str) -> str:
        return self.shapes if isinstance(self.shapes, str) else dict(self.shapes).get(variable, "auto")


def _checked_shapes(shapes: str | Mapping[str, str] | tuple[tuple[str, str], ...]) -> str | tuple[tuple[str, str], ...]:
    """Pairs, not a dict, so that settings can be hashed."""
    if isinstance(shapes, str):
        return require_choice("shapes", shapes, SHAPES)
    try:
        given = dict(shapes)
    except (TypeError, ValueError):
        raise InputError("Give shapes by variable, such as {'potassium': 'curved'}, or 'straight' for all.") from None
    pairs = ((name, require_choice(f"The shape of '{name}'", shape, SHAPES)) for name, shape in given.items())
    return tuple(sorted(pair for pair in pairs if pair[1] != "auto")) or "auto"
