"""Asking for evidence before a variable is given a role or a curve. docs/method.md lists the steps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.design import DesignMatrix
from swjm_core.models.risks import FrailtyLaw
from swjm_core.models.root import Start
from swjm_core.monitor import Monitor
from swjm_core.selection.candidates import Member, candidates_of
from swjm_core.selection.evidence import WaldTests, bend_terms, wald_tests
from swjm_core.selection.path import Path
from swjm_core.selection.refit import PooledFit, Refit, Refitter
from swjm_core.selection.settings import Settings
from swjm_core.selection.solving import informed
from swjm_core.selection.twins import twin_notes, twins_of
from swjm_core.terms.curves import Curve
from swjm_core.terms.encoding import Encoding

LEVEL = 0.05
BEND_WEIGHT = 1 / 3  # bends are rarer than effects, so a bend's test gets this share of a variable's level
PROMISING = 0.1  # an addition with a larger p is not tested again after the model has changed
OVERLAP = 0.3  # additions that correlate more than this are not made in the same round
BATCH = 12  # additions scored at a time


@dataclass(frozen=True, eq=False)
class Confirmation:
    """Arrays run over the variables or terms of `design`, which holds the curves."""

    design: DesignMatrix
    kept: Refit
    candidates: Refit  # every candidate in both outcomes
    supported: Flags  # (2, variables) where there is evidence of an effect
    unestimated: Flags  # (variables,) a candidate that could not be tested where the path had put it
    outcome_p: Floats  # (2, variables) in `kept`, or else in `candidates`
    n_tests: float  # that the false discovery rate allows for, by weight
    twins: Mapping[str, str]  # for a variable that was left out, the kept one that stands in for it
    notes: tuple[str, ...]

    @property
    def unsure(self) -> Flags:
        """(2, terms) the kept variables in both outcomes: one dropped for want of evidence is not known to be 0."""
        return self.kept.mask | (self.candidates.mask & self.kept.mask.any(axis=0))


def confirm(design: DesignMatrix, path: Path, lam: float, monitor: Monitor) -> Confirmation:
    theta, variance = path.standardized(np.array([lam]))[0], float(path.variances(np.array([lam]))[0])
    moved = np.array([np.bincount(design.encoding.owner, row != 0, len(design.encoding.names)) > 0 for row in theta])
    refitter = Refitter(design, path.settings, monitor, Start(theta, FrailtyLaw(variance)))
    return _Hearing(design, path.settings, refitter, moved | (path.entered < 0), path.entered).verdict()


def confirm_prespecified(design: DesignMatrix, settings: Settings, monitor: Monitor) -> Confirmation:
    forced = np.tile(np.isin(design.encoding.names, settings.forced), (2, 1))
    refitter = Refitter(design, settings, monitor)
    return _Hearing(design, settings, refitter, forced, np.where(forced, -1, np.inf)).verdict()


class _Claim(NamedTuple):
    """Something that the model holds only on evidence."""

    p: float  # over the test's weight
    of_bend: bool  # or else that the variable has any effect
    group: int


class _Hearing:
    """The model as it changes: first by additions, then by removals."""

    def __init__(
        self, design: DesignMatrix, settings: Settings, refitter: Refitter, on_path: Flags, entered: Floats
    ) -> None:
        self.design, self.settings, self.refitter, self.on_path = design, settings, refitter, on_path
        names = design.encoding.names
        self.place = {name: v for v, name in enumerate(names)}
        self.priority = dict(zip(names, entered.min(axis=0), strict=True))
        first, self.additions, self.notes = candidates_of(design, settings, on_path, entered)
        self.model = {member.name: member for member in first}
        # What a curve on trial goes back to. A variable that the path did not propose has nothing.
        self.straight = {member.name: member for member in first + self.additions if member.thin} | self.model
        self.n_tests = len(names) - len(settings.forced) + BEND_WEIGHT * sum(own.on_trial for own in self.additions)
        self.tested = np.zeros_like(on_path)  # (2, variables) where a test could be made

    def verdict(self) -> Confirmation:
        first = fit = self._refit()
        while fit.converged and self.additions and self._add(fit):
            fit = self._refit()
        while fit.converged and self._prune(fit):
            fit = self._refit()

        curves = [member.group for member in self.model.values() if isinstance(member.group, Curve)]
        design = self.design.with_terms(self.design.encoding.replacing(*curves)) if curves else self.design
        everything = self._every_candidate(first)
        kept, tests = fit.refit(design.encoding), self._by_variable(fit)
        in_model = self._estimated(fit)
        forced = np.isin(design.encoding.names, self.settings.forced)
        twins = twins_of(design, kept.theta, tests.joint, LEVEL) if fit.converged and not self.settings.exactly else {}
        return Confirmation(
            design,
            kept,
            everything.refit(design.encoding),
            supported=in_model & (~forced | (tests.outcome < LEVEL)) & fit.converged,
            unestimated=np.logical_or(*self.on_path & ~self.tested),
            outcome_p=np.where(in_model, tests.outcome, self._by_variable(everything).outcome),
            n_tests=self.n_tests,
            twins=twins,
            notes=tuple(dict.fromkeys([*self.notes, *fit.notes, *twin_notes(twins)])),
        )

    def _fit(self, members: Iterable[Member]) -> PooledFit:
        ordered = sorted(members, key=lambda member: self.place[member.name])
        outcomes = np.array([member.outcomes for member in ordered], dtype=bool).reshape(-1, 2).T
        return self.refitter.fit(Encoding(tuple(member.group for member in ordered)), outcomes, self.priority)

    def _refit(self) -> PooledFit:
        """Fit the model, which then lets go of whatever could not be estimated."""
        fit = self._fit(self.model.values())
        self.notes += fit.solver_notes
        estimated = self._estimated(fit)
        for name, member in list(self.model.items()):
            asked, found = np.array(member.outcomes), estimated[:, self.place[name]]
            self.tested[asked, self.place[name]] = found[asked]
            if not found.any():
                del self.model[name]
            elif (found != asked).any():
                self.model[name] = replace(member, outcomes=(bool(found[0]), bool(found[1])))
        return fit

    def _every_candidate(self, first: PooledFit) -> PooledFit:
        """The fit that gives a ratio to what was not kept."""
        members = {name: replace(own, group=self.design.encoding.group(name)) for name, own in self.straight.items()}
        for name, member in self.model.items():
            readmission, death = self.tested[:, self.place[name]].tolist()
            members[name] = replace(member, outcomes=(readmission, death))
        same = {member.group for member in members.values()} == set(first.design.encoding.groups)
        return first if same else self._fit(members.values())

    def _places(self, fit: PooledFit) -> Ints:
        return np.array([self.place[name] for name in fit.design.encoding.names], dtype=int)

    def _estimated(self, fit: PooledFit) -> Flags:
        """(2, variables)"""
        estimated, (outcome, term) = np.zeros_like(self.on_path), np.nonzero(fit.mask)
        estimated[outcome, self._places(fit)[fit.design.encoding.owner[term]]] = True
        return estimated

    def _by_variable(self, fit: PooledFit) -> WaldTests:
        table = np.ones((4, len(self.place)))
        table[:, self._places(fit)] = np.vstack(wald_tests(fit.evidence, fit.design.encoding))
        return WaldTests(table[0], table[1], table[2:])

    def _add(self, fit: PooledFit) -> bool:
        """Score the additions against `fit`, and make those that pass, strongest first. True if any did."""
        batches = [self.additions[low : low + BATCH] for low in range(0, len(self.additions), BATCH)]
        by_sandwich, by_model = np.hstack([self._score_tests(fit, batch) for batch in batches])
        strict = np.maximum(by_sandwich, by_model)
        # The sandwich of a score cannot be convinced by a few patients, however strong their flag's effect. Such a
        # flag is let in on the model's word, and must then pass either that strict test or a cautious Wald test.
        p = np.where([_is_rare_flag(member) for member in self.additions], by_model, strict)
        weighted = p / np.where([member.on_trial for member in self.additions], BEND_WEIGHT, 1)
        standing = [claim.p for claim in self._claims(wald_tests(fit.evidence, fit.design.encoding), fit)]
        ordered = np.sort(np.append(weighted, standing))
        passes = weighted <= ordered[ordered <= self._bar(np.arange(len(ordered)) + 1)].max(initial=-1)

        added: list[Floats] = []
        waiting = []
        for k in np.argsort(strict, kind="stable"):
            member = self.additions[k]
            if member.thin and member.name in self.model:
                continue  # it has come in as a curve
            if passes[k]:
                z = self.design.with_terms(Encoding((member.group,))).z
                if all(np.abs(z @ other.T).max() < OVERLAP * z.shape[1] for other in added):
                    added.append(z)
                    self.model[member.name] = replace(member, entry_p=float(strict[k])) if member.thin else member
                    if member.thin:
                        self.straight[member.name] = self.model[member.name]
                    continue
            if p[k] < PROMISING:
                waiting.append(member)
        self.additions = waiting
        return bool(added)

    def _score_tests(self, fit: PooledFit, batch: list[Member]) -> Floats:
        outside = self.design.with_terms(Encoding(tuple(member.group for member in batch)))
        owner = outside.encoding.owner
        wanted = np.array([member.outcomes for member in batch]).T[:, owner] & informed(outside)
        wanted &= bend_terms(outside.encoding) | ~np.array([member.on_trial for member in batch])[owner]
        for k, member in enumerate(batch):
            if member.thin:
                self.tested[:, self.place[member.name]] = wanted[:, owner == k].any(axis=1)
        return self.refitter.score_tests(fit, outside, np.where(wanted, owner, -1), len(batch))

    def _bar(self, discoveries: Ints | int) -> Floats:
        """Benjamini and Hochberg's, for the weakest of that many discoveries."""
        return np.asarray(LEVEL * discoveries / max(self.n_tests, 1))

    def _claims(self, tests: WaldTests, fit: PooledFit) -> list[_Claim]:
        claims = []
        for k, name in enumerate(fit.design.encoding.names):
            if (member := self.model.get(name)) is None:
                continue
            p = min(float(tests.joint[k]), member.entry_p)
            if member.on_trial:
                claims.append(_Claim(float(tests.bend[k]) / BEND_WEIGHT, True, k))
                p = min(p, claims[-1].p)  # a bend that stands is an effect too
            elif member.thin and not _is_rare_flag(member):
                p = member.entry_p  # one extreme value can fool any Wald test
            if name not in self.settings.forced:
                claims.append(_Claim(p, False, k))
        return claims

    def _prune(self, fit: PooledFit) -> bool:
        """Remove the weakest claim, one at a time, until all that are left pass. True if any went.

        One at a time, because each of two twins is weak beside the other, and the second is strong once the first goes.
        """
        evidence, encoding, before = fit.evidence, fit.design.encoding, dict(self.model)
        while self.model:
            tests, group = wald_tests(evidence, encoding), encoding.owner[evidence.term]
            claims = self._claims(tests, fit)
            p, of_bend, k = max(claims, default=_Claim(0.0, False, 0))
            name = encoding.names[k]
            if p > self._bar(len(claims)):
                gone = group == k
                if of_bend and name in self.straight:
                    self.model[name] = replace(self.straight[name], outcomes=self.model[name].outcomes)
                    gone &= bend_terms(encoding)[evidence.term]
                else:
                    del self.model[name]
            elif weakest := self._weakest_outcome(tests, encoding):
                outcome, k = weakest
                name, gone = encoding.names[k], (group == k) & (evidence.outcome == outcome)
                self.model[name] = replace(self.model[name], outcomes=(outcome != 0, outcome != 1))
            else:
                break
            evidence = evidence.without(gone)
        return self.model != before

    def _weakest_outcome(self, tests: WaldTests, encoding: Encoding) -> tuple[int, int] | None:
        """Among the groups that are in both outcomes, the outcome and group with the largest p, if that fails."""
        in_both = [
            name in self.model and all(self.model[name].outcomes) and name not in self.settings.forced
            for name in encoding.names
        ]
        p = tests.outcome * in_both
        outcome, k = np.unravel_index(p.argmax(), p.shape)
        return (int(outcome), int(k)) if p.max() >= LEVEL else None


def _is_rare_flag(member: Member) -> bool:
    """Or a category with rare levels."""
    return member.thin and all(own.choices for own in member.group.inputs)
