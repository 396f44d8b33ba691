"""A simulated two-arm study, analysed three ways: what goes wrong when death or frailty is ignored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags
from swjm_core.cohort.cohort import Cohort
from swjm_core.display.describe import timelines
from swjm_core.errors import require_number
from swjm_core.evaluation.recovery import simulated_cohort
from swjm_core.fitting import fit_unpenalized
from swjm_core.models.simulate import generate_data
from swjm_core.prediction.uncertainty import Z_95

YEARS = 4
YEARLY_RATES = (1.0, 0.35)  # readmission and death, unexposed and of average frailty
COUNTING, SEPARATE, JOINT = "Counting events per patient", "Separate models, no frailty", "Joint model with frailty"


@dataclass(frozen=True, eq=False)
class Trial:
    cohort: Cohort
    exposed: Flags  # (patients,)
    frailty: pd.Series  # (patients,) hidden from the analyses
    ratios: pd.DataFrame  # by outcome and analysis: [true, ratio, low, high], exposed against unexposed
    frailty_variance: float  # as the joint model estimates it

    def timelines(self, exposed: bool, low: float = 0.0, high: float = 1.0, count: int = 10) -> pd.DataFrame:
        """One arm's patients, evenly spaced in frailty between two quantiles, the frailest first."""
        arm = self.frailty[self.exposed == exposed].sort_values(kind="stable").index.to_numpy()
        chosen = arm[(len(arm) * (high - (high - low) * (np.arange(count) + 0.5) / count)).astype(int)]
        labels = {str(self.cohort.ids[i]): f"{self.cohort.ids[i]}, frailty {self.frailty[i]:.1f}" for i in chosen}
        return timelines(self.cohort, chosen).replace({"patient": labels})


def run_trial(
    readmission_ratio: float, death_ratio: float, frailty_variance: float, seed: int = 0, patients: int = 6000
) -> Trial:
    """Every second patient is exposed, which multiplies their own two rates by these ratios."""
    require_number("The readmission ratio", readmission_ratio, 0.01, 100)
    require_number("The death ratio", death_ratio, 0.01, 100)
    simulation = generate_data(
        covariates=pd.DataFrame({"exposed": np.arange(patients) % 2}),
        alpha=[np.log(readmission_ratio)],
        beta=[np.log(death_ratio)],
        frailty_variance=frailty_variance,
        rates=YEARLY_RATES,
        censoring=(YEARS, YEARS),
        seed=seed,
    )
    cohort = simulated_cohort(simulation)
    exposed = cohort.baseline["exposed"].to_numpy() == 1
    separate, joint = (fit_unpenalized(cohort, model="jfm", frailty=frailty) for frailty in (False, True))
    lines = {}
    for outcome, true, flags, side in (
        ("readmission", readmission_ratio, cohort.readmission, "alpha"),
        ("death", death_ratio, cohort.death, "beta"),
    ):
        logs = {COUNTING: _log_ratio_of_means(np.bincount(cohort.patient, flags), exposed)}
        for name, estimate in ((SEPARATE, separate), (JOINT, joint)):
            logs[name] = getattr(estimate, side).iloc[0], getattr(estimate, f"{side}_se").iloc[0]
        for name, (log_ratio, se) in logs.items():
            lines[outcome, name] = [true, *np.exp(log_ratio + Z_95 * se * np.array([0, -1, 1]))]
    index = pd.MultiIndex.from_tuples(lines, names=["outcome", "analysis"])
    ratios = pd.DataFrame(lines.values(), index, ["true", "ratio", "low", "high"])
    frailty = pd.Series(simulation.frailty[cohort.ids.astype(int) - 1])
    return Trial(cohort, exposed, frailty, ratios, joint.frailty_variance)


def _log_ratio_of_means(counts: np.ndarray, exposed: Flags) -> tuple[float, float]:
    """With its delta-method standard error."""
    arms = counts[exposed], counts[~exposed]
    variance = sum(arm.var(ddof=1) / len(arm) / arm.mean() ** 2 for arm in arms)
    return np.log(arms[0].mean() / arms[1].mean()), np.sqrt(variance)
