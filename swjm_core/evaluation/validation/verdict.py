"""A validation's verdict: a grade for each outcome, and the reasons in plain words."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from swjm_core.display.wording import percent_text
from swjm_core.evaluation.validation.wording import interval_text
from swjm_core.prediction.scorecard import Grade

RANKINGS = ((0.8, "well"), (0.7, "fairly well"), (0.6, "modestly"), (0.0, "poorly"))
FEW_CASES = 50
SLIGHT_SKILL = 0.01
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


def finding(title: str, row: Any, calibration: Callable[[], pd.DataFrame], varies: bool, apparent: bool) -> Finding:
    """From a row of `Validation.scores` and its calibration. The risk `varies` if any variable affects it."""
    if math.isnan(row.auc):
        return Finding(title, Grade.UNKNOWN, f"{row.note}.")
    if not varies:
        return Finding(title, Grade.POOR, "No variable affects this risk, so every patient gets the same.")
    grade, text = _judge(row, calibration())
    return Finding(title, Grade.UNKNOWN if apparent else grade, text)


def _judge(row: Any, groups: pd.DataFrame) -> tuple[Grade, str]:
    auc = f"AUC {interval_text(row, 'auc')}"
    manner = next(word for floor, word in RANKINGS if round(row.auc, 2) >= floor)
    ranks = row.auc_low > 0.5 + 1e-9
    parts = [f"It ranks patients {manner} ({auc})." if ranks else f"It does not clearly rank patients ({auc})."]
    average = f"{percent_text(row.predicted)} predicted, {percent_text(row.observed)} observed"
    if off := _is_off(row, 1):
        parts.append(f"Its risks are too {'high' if row.predicted > row.observed else 'low'} on average: {average}.")
    else:
        parts.append(f"The average risk fits: {average}.")
        # Wider limits, because several groups are looked at.
        if wrong := [group for group in groups.itertuples() if _is_off(group, 1.4)]:
            off, worst = True, max(wrong, key=lambda group: abs(group.predicted - group.observed))
            parts.append(f"But patients given {percent_text(worst.predicted)} had {percent_text(worst.observed)}.")
    if not row.skill > 0:
        parts.append("It is no more accurate than giving everyone the average risk.")
    elif row.skill_low <= 0:
        parts.append("It is not clearly more accurate than giving everyone the average risk.")
    else:
        parts.append(f"Its error is {percent_text(row.skill)} smaller than with the average risk for everyone.")
    if row.cases < FEW_CASES:
        parts.append(f"This rests on only {row.cases} events.")
    sound = row.auc >= 0.695 and row.skill_low > 0 and not off and row.cases >= FEW_CASES
    useful = ranks and row.skill > 0 and not _is_off(row, 1, share=0.5)
    return Grade.POOR if not useful else Grade.GOOD if sound else Grade.LIMITED, " ".join(parts)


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
        return "Neither the confirmed nor the penalised estimate predicted noticeably better than the average risk."
    gains = f"{skill['penalized']:.1%} against {skill[kind]:.1%} of the error removed, on average"
    if recommended == kind:
        return f"The penalised estimate has no real advantage over the confirmed one ({gains})."
    return f"For predictions, use the penalised estimate: it did better than the confirmed one ({gains})."
