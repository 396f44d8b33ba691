"""A validation in plain words and readable tables."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from swjm_core.display.horizons import duration_text
from swjm_core.display.wording import percent_text

if TYPE_CHECKING:
    from swjm_core.evaluation.validation.result import Validation

OUTCOME_TITLES = {"readmission": "First readmission", "death": "Death"}
KIND_TITLES = {"confirmed": "Confirmed", "penalized": "Penalised", "unpenalized": "Unpenalised", "borrowed": "Borrowed"}
SAMPLE_TITLES = {"held out": "Held out", "outside": "Outside cohort", "apparent": "Apparent"}
GOOD, LIMITED, POOR, UNKNOWN = "Holds up", "Use with caution", "Do not rely on it", "Cannot be judged"
RANKINGS = ((0.8, "well"), (0.7, "fairly well"), (0.6, "modestly"), (0.0, "poorly"))
FEW_CASES = 50
SLIGHT_SKILL = 0.01


class Finding(NamedTuple):
    title: str
    grade: str
    text: str


class Verdict(NamedTuple):
    findings: list[Finding]  # one per outcome
    advice: str

    def __str__(self) -> str:
        lines = [f"{title}: {grade.lower()}. {text}" for title, grade, text in self.findings]
        return "\n".join([*lines, self.advice]).strip()


def time_name(result: Validation, time: float) -> str:
    if result.estimates[result.kind].time_unit and time in result.horizons:
        return result.horizons[time]
    return duration_text(time, result.time_unit)


def verdict(result: Validation, kind: str, time: float) -> Verdict:
    rows, model, findings = result.rows(kind), result.estimates[kind], []
    for row in rows[rows["time"] == time].itertuples():
        title = f"{OUTCOME_TITLES[row.outcome]} within {time_name(result, time)}"
        if math.isnan(row.auc):
            findings.append(Finding(title, UNKNOWN, f"{row.note}."))
        elif not (model.beta.any() or (row.outcome == "readmission" and model.alpha.any())):
            findings.append(Finding(title, POOR, "No variable affects this risk, so every patient gets the same."))
        else:
            grade, text = _judge(row, result.calibration(row.outcome, time, kind))
            findings.append(Finding(title, UNKNOWN if result.sample == "apparent" else grade, text))
    return Verdict(findings, _advice(result))


def _judge(row: Any, groups: pd.DataFrame) -> tuple[str, str]:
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
    return POOR if not useful else GOOD if sound else LIMITED, " ".join(parts)


def _is_off(row: Any, stretch: float, share: float = 0.1) -> bool:
    """Whether the prediction misses by more than chance explains, and by more than that share of the rarer side."""
    gap = row.predicted - row.observed
    room = row.observed_high - row.observed if gap > 0 else row.observed - row.observed_low
    return bool(abs(gap) > max(stretch * room, share * min(row.observed, 1 - row.observed), 0.005))


def _advice(result: Validation) -> str:
    if result.sample == "apparent":
        return "These are the patients to whom the model was fitted, so the figures flatter it and validate nothing."
    if len(result.estimates) < 2 or result.skill.isna().any():
        return ""
    if result.skill.max() < SLIGHT_SKILL:
        return "Neither the confirmed nor the penalised estimate predicted noticeably better than the average risk."
    gains = f"{result.skill['penalized']:.1%} against {result.skill[result.kind]:.1%} of the error removed, on average"
    if result.recommended == result.kind:
        return f"The penalised estimate has no real advantage over the confirmed one ({gains})."
    return f"For predictions, use the penalised estimate: it did better than the confirmed one ({gains})."


def interval_text(row: Any, name: str, form: str = ".2f") -> str:
    """Such as "0.71, 0.66 to 0.76", from the row's `name` and its `_low` and `_high`."""
    value, low, high = (getattr(row, name + end) for end in ("", "_low", "_high"))
    return "–" if math.isnan(value) else f"{value:{form}}, {low:{form}} to {high:{form}}"


def bracketed(row: Any, name: str, form: str = ".2f") -> str:
    """Such as "0.71 (0.66 to 0.76)"."""
    value, _, limits = interval_text(row, name, form).partition(", ")
    return f"{value} ({limits})" if limits else value


def readable_metrics(result: Validation, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Validation.scores` as text. Where there is no AUC, the reason takes its place."""

    def line(row: Any) -> dict[str, str]:
        known = not math.isnan(row.brier)
        return {
            "Outcome": OUTCOME_TITLES[row.outcome],
            "Within": time_name(result, row.time),
            "Events": f"{row.cases:,}",
            "AUC": row.note or bracketed(row, "auc"),
            "Brier score": bracketed(row, "brier", ".3f"),
            "Brier, no covariates": f"{row.brier_null:.3f}" if known else "–",
            "Predicted": f"{row.predicted:.1%}" if known else "–",
            "Observed": bracketed(row, "observed", ".1%"),
        }

    return pd.DataFrame([line(row) for row in rows.itertuples()], rows.index)


def readable_subgroups(result: Validation, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Validation.by_subgroup` as text."""
    front = rows[["group", "patients"]].rename(columns=str.capitalize)
    return pd.concat([front, readable_metrics(result, rows)], axis=1)


def readable_estimates(result: Validation, time: float) -> pd.DataFrame:
    """Every estimate and sample side by side, at one time."""
    rows = result.scores[result.scores["time"] == time].merge(result.concordance)
    rows = rows.sort_values("outcome", ascending=False, kind="stable")
    table = readable_metrics(result, rows).drop(columns=["Within", "Events", "Observed"])
    table.insert(1, "Estimate", rows["estimate"].map(KIND_TITLES))
    table.insert(2, "Patients", rows["sample"].map(SAMPLE_TITLES))
    table.insert(4, "Concordance", [bracketed(row, "concordance") for row in rows.itertuples()])
    return table


def metrics_text(result: Validation) -> str:
    """The verdict and the main figures, for a terminal."""
    found, rows = result.verdict(), result.rows()
    lines = [f"{KIND_TITLES[result.kind]} estimate, scored on {result.scored_on}."]
    lines += [*(f"{title}: {grade.lower()}. {text}" for title, grade, text in found.findings), found.advice]
    shown = rows[rows["time"].isin(result.asked.all or list(result.horizons))]
    blocks = [
        "\n".join(textwrap.fill(line, 110, subsequent_indent="  ") for line in lines if line),
        readable_metrics(result, shown).to_string(index=False),
        f"Within {time_name(result, result.horizon)}:\n"
        + readable_estimates(result, result.horizon).to_string(index=False),
        "\n".join(textwrap.fill(f"Note: {note}", 110, subsequent_indent="  ") for note in result.notes),
    ]
    return "\n\n".join(filter(None, blocks))
