"""Would other patients have given the same list of variables?"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.evaluation.resampling import map_resamples
from swjm_core.evaluation.stability import power
from swjm_core.evaluation.stability.dependence import dependence_grid, dependence_table
from swjm_core.evaluation.stability.marginal import average_risks
from swjm_core.evaluation.stability.noise import kind_of
from swjm_core.evaluation.stability.subsamples import Plan, Subsample, curves_of, in_order, race, refit
from swjm_core.fitting import cv_stagewise
from swjm_core.monitor import Monitor
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.scorecard import STABLE
from swjm_core.selection.checks import MIN_PATIENTS
from swjm_core.selection.roles import NOT_SELECTED, ROLES
from swjm_core.terms.encoding import encoding_of
from swjm_core.words import named

SUBSAMPLES, MAX_SUBSAMPLES = 100, 2000
NOISE_DRAWS = 20
AHEAD = 0.95  # the share of draws in which a variable must beat the noise
FRAGILE = 0.5  # a variable that is selected in a smaller share of the subsamples is fragile
NOISY = 0.25  # from this share of selected copies on, selection is no evidence
DEPENDENCE_PATIENTS = 400


class Steadiness(StrEnum):
    STABLE = "stable"
    LIKELY = "likely"
    FRAGILE = "fragile"
    MISSED = "missed"  # outside the model, yet selected in at least half


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    fit: Fit
    seed: int
    refits: tuple[Subsample, ...]
    races: Flags  # (draws, variables) entered before every noise copy of its kind
    effects: tuple[power.Effect, ...]  # of the variables outside the model

    @property
    def subsamples(self) -> int:
        return len(self.refits)

    @cached_property
    def selection(self) -> pd.DataFrame:
        """A row per variable, most often selected first. Shares of the subsamples: `selected`, `on_path`, each role.

        `noise_selected` is its copy's share. `ahead_share` is that of the noise draws. An always-included variable
        competes in neither, so it has no `selected` and no `ahead_share`.
        """
        encoding = encoding_of(self.fit.cohort)
        real, copies = np.split(np.array([one.roles for one in self.refits]), 2, axis=1)
        competes = np.where(np.isin(encoding.names, self.fit.settings.always), np.nan, 1.0)
        columns = {
            "kind": [kind_of(variable) for variable in encoding.inputs],
            "role": self.fit.roles.to_numpy(),
            "selected": (real != NOT_SELECTED).mean(axis=0) * competes,
            **{role: (real == role).mean(axis=0) for role in ROLES},
            "on_path": np.mean([one.on_path for one in self.refits], axis=0)[: len(competes)] * competes,
            "noise_selected": (copies != NOT_SELECTED).mean(axis=0),
            "ahead_share": self.races.mean(axis=0) * competes,
        }
        table = pd.DataFrame(columns, pd.Index(encoding.names, name="variable"))
        table["ahead_of_noise"] = table["ahead_share"] >= AHEAD
        return table.sort_values(["selected", "ahead_share", "on_path", "variable"], ascending=[False] * 3 + [True])

    @property
    def noise_selected(self) -> float:
        """How often a noise copy was selected, on average."""
        return float(self.selection["noise_selected"].mean())

    def unselected(self, matters: float = power.MATTERS) -> pd.DataFrame:
        """For each variable outside the model: its events, the smallest ratio it could have shown, and a verdict."""
        return power.with_verdicts(self.effects, matters)

    def partial_dependence(self, variable: str, time: float) -> pd.DataFrame:
        """Each risk by `time`, averaged over the patients with `variable` set to each value, and the refits' band."""
        fit, encoding = self.fit, encoding_of(self.fit.cohort)
        require_choice("The variable", variable, encoding.names)
        require_number("The time", time, 0, fit.selected.follow_up)
        grid = dependence_grid(encoding[variable], fit.cohort.baseline[variable])
        spaced = np.unique(np.linspace(0, fit.design.n - 1, DEPENDENCE_PATIENTS).round().astype(int))
        patients = fit.cohort.baseline.iloc[fit.design.patients[spaced]]
        risks = partial(average_risks, patients=patients, grid=grid, time=float(time), model=fit.settings.model)
        refits = np.array([risks(one.curves) for one in self.refits if one.curves is not None])
        return dependence_table(grid, risks(curves_of(fit.selected, encoding.names)), refits)

    def scores(self, estimate: Estimate | None = None) -> dict[str, Any]:
        """The headline for one of the fit's estimates, as keywords for `Estimate.scored`."""
        estimate = estimate or self.fit.selected
        shares = self.selection["selected"].dropna()
        shares = shares[shares.index.isin(estimate.variables)]
        return {"subsamples": self.subsamples, "selected": tuple(zip(shares.index, shares.tolist(), strict=True))}

    @property
    def estimate(self) -> Estimate:
        """The fit's estimate with the headline, ready to save."""
        return self.fit.estimate.scored(**self.scores())

    @cached_property
    def groups(self) -> dict[Steadiness, list[str]]:
        """The model's variables by how often they were selected, and those that it missed."""
        shares = self.selection["selected"].dropna()
        inside = shares.index.isin(self.fit.selected.variables)
        cases = {
            Steadiness.STABLE: inside & (shares >= STABLE),
            Steadiness.LIKELY: inside & (shares >= FRAGILE) & (shares < STABLE),
            Steadiness.FRAGILE: inside & (shares < FRAGILE),
            Steadiness.MISSED: ~inside & (shares >= FRAGILE),
        }
        return {name: list(shares.index[chosen]) for name, chosen in cases.items()}

    @property
    def doubtful_roles(self) -> list[str]:
        """The model's variables that had another role in most of the subsamples that selected them."""
        table = self.selection[self.selection["role"].isin(ROLES)]
        return [str(name) for name, row in table.iterrows() if row[row["role"]] < row["selected"] / 2]

    @property
    def verdict(self) -> list[str]:
        """The result in plain sentences."""
        sentences = {
            Steadiness.STABLE: f"Stable, selected in at least {STABLE:.0%} of the subsamples: {{}}.",
            Steadiness.LIKELY: "Fairly stable, selected in at least half: {}.",
            Steadiness.FRAGILE: "Fragile, selected in under half, so another cohort might well not show it: {}.",
            Steadiness.MISSED: "Not in the model, but selected in at least half: {}.",
        }
        lines = [sentences[name].format(named(names, 15)) for name, names in self.groups.items() if names]
        lines = lines or ["The fit selected no variable, and none was selected in even half of the subsamples."]
        if doubtful := self.doubtful_roles:
            lines.append(f"Role in doubt, as most subsamples that selected it gave it another: {named(doubtful, 15)}.")
        noise = f"A meaningless noise copy was selected in {self.noise_selected:.1%} of the subsamples, on average."
        if self.noise_selected >= NOISY:
            return [f"{noise} So under these settings, being selected often is no evidence.", *lines]
        return [*lines, noise]

    @property
    def notes(self) -> tuple[str, ...]:
        notes, settings = [], self.fit.settings
        if empty := sum(one.curves is None for one in self.refits):
            notes.append(f"Subsamples with too few events to fit, which count as selecting nothing: {empty}.")
        if settings.always:
            notes.append(f"Always included, and so not judged: {named(list(settings.always))}.")
        if not settings.confirm:
            notes.append("Confirmation is off, so any variable on the path counts as selected, and roles are untested.")
        return tuple(notes)

    def __repr__(self) -> str:
        head = f"Stability over {self.subsamples:,} subsamples of {self.fit.cohort.n_patients // 2:,} patients"
        table = self.selection[["role", "selected", "ahead_of_noise"]].round(2)
        return "\n".join([head, repr(table), *self.verdict, *self.notes])


def stability(
    cohort: Cohort | Fit,
    *,
    subsamples: int = SUBSAMPLES,
    noise_draws: int = NOISE_DRAWS,
    seed: int | None = None,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
    **options: Any,
) -> Stability:
    """Refit on random halves of the patients, with noise copies of every variable.

    Give a fit, or a cohort with `cv_stagewise`'s options. With a Dask `scheduler` address, the cohort is sent there.
    """
    require_number("subsamples", subsamples, 2, MAX_SUBSAMPLES, whole=True)
    require_number("noise_draws", noise_draws, 1, MAX_SUBSAMPLES, whole=True)
    watcher = monitor or Monitor()
    if not isinstance(cohort, Fit):
        fit = cv_stagewise(cohort, monitor=watcher.part(0, 20, "Fitting all patients"), seed=seed or 0, **options)
    elif options:
        raise InputError(f"A fit brings its own settings. Leave out {', '.join(options)}, or give the cohort.")
    else:
        fit = cohort
    if fit.prespecified:
        raise InputError("A prespecified model selects nothing, so there is no selection whose stability to check.")
    plan = Plan(fit.settings, fit.lambda_, float(fit.path.lambdas[0]), fit.settings.seed if seed is None else seed)
    require_number("seed", plan.seed, 0, whole=True)
    if (n := fit.cohort.n_patients) < 2 * MIN_PATIENTS:
        raise InputError(f"Refitting on half needs at least {2 * MIN_PATIENTS} patients; these data hold {n}.")
    base = power.base_of(fit, watcher)
    left_out = [v.name for v in encoding_of(fit.cohort).groups if v.terms and v.name not in fit.selected.variables]
    items: list[Any] = [
        *((partial(refit, plan), k) for k in range(subsamples)),
        *((partial(race, plan), k) for k in range(noise_draws)),
        *((partial(power.probe, base), name) for name in left_out),
    ]
    done = map_resamples(_run, in_order(fit.design), items, monitor=watcher, stage="Refits", scheduler=scheduler)
    refits, races, probes = done[:subsamples], done[subsamples:][:noise_draws], done[subsamples + noise_draws :]
    return Stability(fit, plan.seed, tuple(refits), np.array(races), tuple(row for rows in probes for row in rows))


def _run(cohort: Cohort, item: tuple[Callable[[Cohort, Any, Monitor], Any], Any], monitor: Monitor) -> Any:
    return item[0](cohort, item[1], monitor)
