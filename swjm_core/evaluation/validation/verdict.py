"""A validation's verdict: a grade for each outcome, and the reasons in plain words."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
from scipy.special import pdtrc

from swjm_core.display.wording import percent_text
from swjm_core.evaluation.validation.wording import DISCHARGE_TITLES, KIND_TITLES, interval_text
from swjm_core.prediction.scorecard import Grade, worst

RANKINGS = ((0.8, "well"), (0.7, "fairly well"), (0.6, "modestly"), (0.0, "poorly"))
FEW_CASES = 50
SLIGHT_SKILL = 0.01
FAIR_SLOPES = (0.8, 1.25)
LIKELY_REVERSED = 0.4  # an AUC
FLATTERED = "These are the patients to whom the model was fitted, so the figures flatter it and validate nothing."


class Finding(NamedTuple):
    title: str
    grade: Grade
    text: str


class Verdict(NamedTuple):
    findings: list[Finding]  # one per outcome
    advice: str

    def __str__(self) -> str:
        lines = [f"{title}: {grade.lower()}. {text}" for title, grade, text in self.findings]
        return "\n".join([*lines, self.advice]).strip()


def judge(row: Any, calibration: Callable[[], pd.DataFrame], varies: bool) -> tuple[Grade, str]:
    """From a row of `Validation.scores` and its calibration. The risk `varies` if it differs between discharges."""
    if math.isnan(row.auc):
        if misses_grossly(row):
            return Grade.POOR, f"{_average(row)} {row.note}, so its ranking cannot be judged."
        return Grade.UNKNOWN, f"{row.note}."
    if not varies:
        return Grade.POOR, "No variable affects this risk, so every patient gets the same."
    flaw = "" if _is_off(row, 1) else _flaw_in_spread(row, calibration())
    few = f"This rests on only {row.people} patients with the event." if row.people < FEW_CASES else ""
    text = " ".join(filter(None, [_ranking(row), _average(row), flaw, _accuracy(row), few]))
    if not (_ranks(row) and row.skill > 0) or misses_grossly(row):
        return Grade.POOR, text
    sound = row.auc >= 0.695 and row.skill_low > 0 and not (_is_off(row, 1) or flaw or few)
    return Grade.GOOD if sound else Grade.LIMITED, text


def with_part(whole: Finding, discharges: str, part: Finding, row: Any) -> Finding:
    """Right on average is not enough: a failure at first or at later discharges alone counts against the whole."""
    if part.grade is not Grade.POOR or whole.grade is Grade.POOR:
        return whole
    gross = misses_grossly(row)
    reason = _average(row) if gross else _accuracy(row) if _ranks(row) else _ranking(row)
    text = f"{whole.text} {DISCHARGE_TITLES[discharges]} alone: {reason[0].lower()}{reason[1:]}"
    return Finding(whole.title, worst([whole.grade, Grade.POOR if gross else Grade.LIMITED]) or whole.grade, text)


def misses_grossly(row: Any) -> bool:
    """Whether the average risk clearly misses by over half. Too low a risk must also be clear from the count."""
    if not _is_off(row, 1, share=0.5):
        return False
    return bool(
        row.predicted > row.observed or pdtrc(row.people - 1, row.people * row.predicted / row.observed) < 0.025
    )


def _ranks(row: Any) -> bool:
    return bool(row.auc_low > 0.5 + 1e-9)


def _ranking(row: Any) -> str:
    auc = f"AUC {interval_text(row, 'auc')}"
    if _ranks(row):
        manner = next(word for floor, word in RANKINGS if round(row.auc, 2) >= floor)
        return f"It ranks patients {manner} ({auc})."
    if row.auc_high < 0.5 - 1e-9:
        return f"Its ranking is reversed: patients given higher risks had fewer events ({auc})."
    doubt = ", and its ranking may be reversed" if row.auc < LIKELY_REVERSED else ""
    return f"It does not clearly rank patients{doubt} ({auc})."


def _average(row: Any) -> str:
    figures = f"{percent_text(row.predicted)} predicted, {percent_text(row.observed)} observed"
    if _is_off(row, 1):
        return f"Its risks are too {'high' if row.predicted > row.observed else 'low'} on average: {figures}."
    return f"The average risk fits: {figures}."


def _flaw_in_spread(row: Any, groups: pd.DataFrame) -> str:
    # Wider limits, because several groups are looked at.
    if wrong := [group for group in groups.itertuples() if _is_off(group, 1.4)]:
        farthest = max(wrong, key=lambda group: abs(group.predicted - group.observed))
        return f"But patients given {percent_text(farthest.predicted)} had {percent_text(farthest.observed)}."
    too_extreme = row.slope < FAIR_SLOPES[0] and row.slope_high < 1
    if _ranks(row) and (too_extreme or (row.slope > FAIR_SLOPES[1] and row.slope_low > 1)):
        manner = "extreme" if too_extreme else "close to the average"
        return f"But its risks are too {manner} (calibration slope {interval_text(row, 'slope')})."
    return ""


def _accuracy(row: Any) -> str:
    if not row.skill > 0:
        return "It is no more accurate than giving everyone the average risk."
    if row.skill_low <= 0:
        return "It is not clearly more accurate than giving everyone the average risk."
    return f"Its error is {percent_text(row.skill)} smaller than with the average risk for everyone."


def _is_off(row: Any, stretch: float, share: float = 0.1) -> bool:
    """Whether the prediction misses by more than chance explains, and by more than that share of the rarer side."""
    gap = row.predicted - row.observed
    room = row.observed_high - row.observed if gap > 0 else row.observed - row.observed_low
    return bool(abs(gap) > max(stretch * room, share * min(row.observed, 1 - row.observed), 0.005))


def advice(skill: pd.Series, kind: str, recommended: str) -> str:
    """Which estimate to predict with, from each one's mean `skill`. `kind` is the default one."""
    if len(skill) < 2 or skill.isna().any():
        return ""
    if skill.max() < SLIGHT_SKILL:
        return "No estimate predicted noticeably better than the average risk."
    gains = ", ".join(f"{KIND_TITLES[name].lower()} {value:.1%}" for name, value in skill.items())
    best = recommended if recommended == "forecast" else f"{KIND_TITLES[recommended].lower()} estimate"
    choice = f"No estimate has a real advantage over the {best}" if recommended == kind else f"Predict with the {best}"
    return f"{choice}. Error removed, on average: {gains}."
