"""Every choice that a fit depends on."""

from dataclasses import dataclass
from typing import NamedTuple

from swjm_core.errors import require_choice, require_number
from swjm_core.models.catalog import MODELS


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
RULES = ("min", "1se")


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "always", (self.always,) if isinstance(self.always, str) else tuple(self.always))
        require_choice("model", self.model, MODELS)
        require_choice("penalty", self.penalty, PENALTIES)
        require_choice("rule", self.rule, RULES)
        require_choice("frailty", self.frailty, (True, False))
        require_choice("confirm", self.confirm, (True, False))
        require_number("max_iter", self.max_iter, 1, 1_000_000, whole=True)
        require_number("patience", self.patience, 1, 1_000_000, whole=True)
        require_number("folds", self.folds, 2, 100, whole=True)
        require_number("seed", self.seed, 0, whole=True)
        if self.eps is not None:
            require_number("eps", self.eps, 1e-6, 1)
        if self.lambda_min_ratio is not None:
            require_number("lambda_min_ratio", self.lambda_min_ratio, 1e-6, 0.999)
