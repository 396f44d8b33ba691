"""How much of a simulation's truth a fit finds, once or over many seeds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.load import load_cohort
from swjm_core.cohort.options import AS_GIVEN
from swjm_core.cohort.samples import SWJM_LAYOUT
from swjm_core.errors import require_number
from swjm_core.fitting import cv_stagewise
from swjm_core.models.simulate import Simulation, generate_data
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.selection.roles import roles_of
from swjm_core.selection.settings import PENALTIES


class Recovered(StrEnum):
    TRUE_POSITIVE = "true_positives"
    FALSE_NEGATIVE = "false_negatives"
    FALSE_POSITIVE = "false_positives"
    TRUE_NEGATIVE = "true_negatives"


VERDICTS = [verdict.value for verdict in Recovered]


@dataclass(frozen=True)
class Design:
    """A simulated study, in the arguments of `generate_data`."""

    n: int = 500
    p: int = 10
    scenario: int = 1
    model: str = "jfm"
    seed: int = 0
    correlation: float = 0.0
    frailty_variance: float | None = None
    frailty_power: float = 1.0

    def simulate(self) -> Simulation:
        return generate_data(**asdict(self))


@dataclass(frozen=True, eq=False)
class Recovery:
    """An estimate against the truth. A positive is a coefficient that is not zero."""

    coefficients: pd.DataFrame  # [outcome, variable, true, estimate, low, high, verdict]
    roles: pd.DataFrame  # by variable: [true, found, right]

    @property
    def counts(self) -> pd.DataFrame:
        """By outcome, how many coefficients have each of the `VERDICTS`."""
        table = pd.crosstab(self.coefficients["outcome"], self.coefficients["verdict"])
        return table.reindex(index=["readmission", "death"], columns=VERDICTS, fill_value=0).rename_axis(columns=None)

    @property
    def wrong(self) -> int:
        """The variables whose role differs from the truth."""
        return int((~self.roles["right"]).sum())

    @property
    def error(self) -> float:
        """The Euclidean distance of all coefficients from the truth."""
        return float(np.linalg.norm(self.coefficients["estimate"] - self.coefficients["true"]))

    def __repr__(self) -> str:
        return f"{self.wrong} of {len(self.roles)} roles wrong, coefficient error {self.error:.2f}\n{self.counts}"


def simulated_cohort(simulation: Simulation) -> Cohort:
    return load_cohort(simulation.data, SWJM_LAYOUT, covariates=list(simulation.alpha_true.index), **AS_GIVEN)


def truth_table(simulation: Simulation) -> pd.DataFrame:
    """By variable: the true coefficient for each outcome, and the role that they make."""
    alpha, beta = simulation.alpha_true, simulation.beta_true
    return pd.DataFrame({"readmission": alpha, "death": beta, "role": roles_of(alpha, beta)}).rename_axis("variable")


def recover(simulation: Simulation, estimate: Estimate) -> Recovery:
    """Judge `estimate`, such as `fit.confirmed` or `fit.penalized`, against the simulation it was fitted to."""
    truth = truth_table(simulation)
    alpha, beta = (side.reindex(truth.index, fill_value=0.0) for side in (estimate.alpha, estimate.beta))
    parts = []
    for outcome, found, se in (("readmission", alpha, estimate.alpha_se), ("death", beta, estimate.beta_se)):
        margin = (Z_95 * se.reindex(truth.index)).where(found != 0)
        verdict = np.array(VERDICTS)[2 * (truth[outcome] == 0) + (found == 0)]
        columns = {"true": truth[outcome], "estimate": found, "low": found - margin, "high": found + margin}
        parts.append(pd.DataFrame({"outcome": outcome, **columns, "verdict": verdict}).reset_index())
    roles = pd.DataFrame({"true": truth["role"], "found": roles_of(alpha, beta)})
    return Recovery(pd.concat(parts, ignore_index=True), roles.assign(right=roles["true"] == roles["found"]))


def repeat_recovery(
    design: Design, seeds: int = 20, penalties: Sequence[str] = tuple(PENALTIES), monitor: Monitor | None = None
) -> pd.DataFrame:
    """Fit every penalty to the same `seeds` cohorts, counting up from the design's seed.

    A row per seed, penalty and estimate ("penalized" or "confirmed"): wrong, error, and the `VERDICTS` summed over
    both outcomes.
    """
    require_number("The number of seeds", seeds, 1, 10_000, whole=True)
    monitor, lines = monitor or Monitor(), []
    for done, seed in enumerate(range(design.seed, design.seed + seeds)):
        simulation = replace(design, seed=seed).simulate()
        cohort = simulated_cohort(simulation)
        for position, penalty in enumerate(penalties):
            monitor.update((done + position / len(penalties)) / seeds, f"Cohort {done + 1} of {seeds}")
            fit = cv_stagewise(cohort, model=design.model, penalty=penalty, monitor=monitor.silent())
            for kind, estimate in (("penalized", fit.penalized), ("confirmed", fit.selected)):
                found = recover(simulation, estimate)
                lines.append([seed, penalty, kind, found.wrong, found.error, *found.counts.sum()])
    monitor.update(1.0, "Done")
    return pd.DataFrame(lines, columns=["seed", "penalty", "estimate", "wrong", "error", *VERDICTS])


def summarise_repeats(repeats: pd.DataFrame) -> pd.DataFrame:
    """By estimate and penalty: each measure's mean over the seeds, and its standard error as `{measure}_se`."""
    groups = repeats.drop(columns="seed").groupby(["estimate", "penalty"], sort=False)
    return groups.mean().join(groups.sem().add_suffix("_se"))
