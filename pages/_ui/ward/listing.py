"""The list itself: who needs a look, whom to phone, and then everybody else."""

from typing import Any

import pandas as pd
import streamlit as st

import swjm_core as sw
from _ui import handover, widgets
from _ui.text import count, escape
from _ui.ward.desk import Desk
from swjm_core.charts.theme import OUTCOME_COLOURS
from swjm_core.cohort.hospital.census import Status
from swjm_core.display.model_card import judgements
from swjm_core.display.wording import percent_text
from swjm_core.prediction.scorecard import Grade
from swjm_core.tables.export import to_csv
from swjm_core.ward import wording
from swjm_core.ward.ranking import FLAGS, TITLES, Ranking, Standing
from swjm_core.ward.roster import Roster

MOST_CARDS = 100  # rows that are written out in full
MOST_NAMES = 3  # of a patient's unknown values
MOST_ROWS = 1000  # in a table that scrolls
GRADE_COLOURS: dict[Grade | None, str] = {Grade.GOOD: "green", Grade.LIMITED: "orange", Grade.POOR: "red"}
BREAK = "  \n"


def show(desk: Desk, estimate: sw.Estimate, roster: Roster, ranking: Ranking) -> None:
    when = wording.horizon_text(estimate, roster, ranking)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f"**{escape(wording.who_text(roster, ranking))}**")
        st.button("Ranked list (CSV)", icon=":material/download:", on_click=setattr, args=[desk, "wants_file", True])
    _verdicts(estimate, roster, ranking, when)
    widgets.notes(ranking.notes)
    if len(to_check := ranking.part(Standing.TO_CHECK)):
        widgets.section(wording.HEADINGS[Standing.TO_CHECK], "Their risk may be high.")
        _written_out(to_check, ranking, {})
    if len(ranked := ranking.part(Standing.RANKED)):
        if "call" in ranked:
            _calls(ranked[ranked["call"]], estimate, roster, ranking, when)
        widgets.section("Everybody, by risk", f"Risks {escape(when)}. {wording.start_text(roster)}")
        _scrolling(ranked, ranking)
    _unranked(desk, ranking)
    if desk.wants_file:
        handover.send(to_csv(wording.to_file(estimate, roster, ranking.table, ranking.time)), "ranked_patients.csv")
        desk.wants_file = False


def _verdicts(estimate: sw.Estimate, roster: Roster, ranking: Ranking, when: str) -> None:
    """What validation found for the very risk that the list is ranked by."""
    found = judgements(estimate, ranking.by, ranking.time, roster.readmitted)
    if badges := [f":{GRADE_COLOURS.get(own.grade, 'gray')}-badge[{own.sample}: {own.text.lower()}]" for own in found]:
        st.markdown(f"Validation of the risk of {ranking.by} {escape(when)}: {' '.join(badges)}")


def _calls(called: pd.DataFrame, estimate: sw.Estimate, roster: Roster, ranking: Ranking, when: str) -> None:
    widgets.section(f"The {len(called):,} to phone")
    st.markdown(escape(wording.calls_text(estimate, roster, ranking)))
    risks = [f"**{escape(percent_text(risk))}**" for risk in called[f"{ranking.by}_risk"]]
    reasons = [BREAK.join(map(escape, own.split("; "))) for own in called[f"{ranking.by}_drivers"]]
    figures = {escape(f"{ranking.by.capitalize()} {when}"): risks, "What raises it": reasons}
    _written_out(called, ranking, figures)
    st.caption("A factor like ×1.5 compares that value with the cohort's average. It is a warning sign, not a cause.")


def _written_out(part: pd.DataFrame, ranking: Ranking, figures: dict[str, list[str]]) -> None:
    """A row for each patient whose text wraps, so that it can be read at a glance."""
    rows = part.iloc[:MOST_CARDS].to_dict("records")
    columns = {
        "Rank": ["" if pd.isna(row["rank"]) else str(row["rank"]) for row in rows],
        "Patient": [_who(row, ranking.carried) for row in rows],
        "Now": [_now(row) for row in rows],
        **{title: cells[:MOST_CARDS] for title, cells in figures.items()},
        "Check": [BREAK.join(escape(_flag(kind, row[kind])) for kind in FLAGS if row[kind]) for row in rows],
    }
    st.table(pd.DataFrame({title: cells for title, cells in columns.items() if any(cells)}), hide_index=True)
    _say_if_cut(len(part), MOST_CARDS)


def _who(row: dict[str, Any], carried: list[str]) -> str:
    """The first carried column, which is the name where there is one, and then the id and the others."""
    own_id = row.get("patient") or f"Row {row['row']}"
    details = [f"{name}: {row[name]}" for name in carried if row[name]]
    if carried and row[carried[0]] and "name" in carried[0].lower():
        own_id, details = f"{row[carried[0]]} · {own_id}", details[1:]
    return BREAK.join(filter(None, [f"**{escape(own_id)}**", escape(" · ".join(details))]))


def _now(row: dict[str, Any]) -> str:
    status, readmissions = row.get("status", ""), row.get("readmissions")
    if status == Status.IN_HOSPITAL:
        status = ":blue-badge[In hospital]"
    elif status == Status.AT_HOME and row.get("discharged"):
        status = f"Home since {row['discharged']}"
    history = "" if pd.isna(readmissions) or not readmissions else f"{count(readmissions, 'readmission')} so far"
    return BREAK.join(filter(None, [status[:1].upper() + status[1:], history]))


def _flag(kind: str, text: str) -> str:
    if kind == "unknown" and len(names := text.split("; ")) > MOST_NAMES:
        return f"{len(names)} values unknown"
    return text[0].upper() + text[1:] if kind in ("question", "remark") else f"{TITLES[kind]}: {text}"


def _scrolling(part: pd.DataFrame, ranking: Ranking) -> None:
    who = ["rank", "call", "patient" if "patient" in part else "row", *ranking.carried, "status", "discharged"]
    risks = [f"{outcome}_risk" for outcome in OUTCOME_COLOURS]
    shown = part.filter([*who, *risks, *ranking.scores, *FLAGS, f"{ranking.by}_drivers"]).iloc[:MOST_ROWS]
    shown = shown.loc[:, (shown.notna() & (shown.astype(object) != "")).any()]
    if "call" in shown and not shown["call"].any():
        shown = shown.drop(columns="call")
    columns = {name: st.column_config.Column(TITLES[name]) for name in shown if name in TITLES}
    for outcome, colour in OUTCOME_COLOURS.items():
        if (name := f"{outcome}_risk") in shown:
            shown[name] = (100 * shown[name]).clip(0.1, 99.9)
            ends = "0.1% and 99.9% also stand for anything beyond them."
            columns[name] = st.column_config.ProgressColumn(
                TITLES[name], help=ends, format="%.1f%%", min_value=0, max_value=100, color=colour, width=135
            )
    st.dataframe(shown, hide_index=True, column_config=columns, height=min(35 * len(shown) + 38, 460))
    _say_if_cut(len(part), MOST_ROWS)


def _unranked(desk: Desk, ranking: Ranking) -> None:
    outside, died = ranking.part(Standing.OUTSIDE), ranking.part(Standing.DIED)
    if len(outside) or desk.choices.everyone:
        about = "They do not meet its cohort's rules. A patient who is still in hospital may only lack a code so far."
        if len(outside):
            widgets.section(wording.HEADINGS[Standing.OUTSIDE], about)
        everyone = desk.bound("everyone", desk.choices.everyone, lambda on: desk.choose(everyone=on))
        st.toggle("Rank patients outside the model's cohort too, though their risks are less sure", **everyone)
    if len(outside):
        _scrolling(outside.sort_values("status", key=lambda own: own != Status.IN_HOSPITAL, kind="stable"), ranking)
    if len(died):
        widgets.section(wording.HEADINGS[Standing.DIED])
        _scrolling(died, ranking)


def _say_if_cut(rows: int, most: int) -> None:
    if rows > most:
        st.caption(f"These are the first {most:,} of {rows:,}. The download has all.")
