"""What loading found: the counts, what needs a look, and the details behind them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from _ui import state
from _ui.data import drafts, source
from _ui.data.drafts import Draft, File, Stages
from _ui.tables import download_csv
from _ui.text import count, escape
from swjm_core.analysis import load_analysis
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.flow import Flow
from swjm_core.cohort.kinds import PARTS, Layout
from swjm_core.cohort.options import TIME_UNITS
from swjm_core.cohort.problems import ACCEPTING, Check, Problems
from swjm_core.cohort.recipe import Candidate
from swjm_core.errors import InputError
from swjm_core.tables.export import to_csv
from swjm_core.tables.notes import Note
from swjm_core.tables.table import Table
from swjm_core.words import listed

PREVIEW_ROWS = 100
PREVIEW_COLUMNS = 200
MOST_WARNINGS = 4
WILD = {"missing": "count wild values of {} as missing", "keep": "keep wild values of {}"}
MADE = dict.fromkeys(["charlson", "elixhauser"], "comorbidity measure")
MADE |= {"group": "code group", "list": "code list", "result": "last result"}
ENDS = {"study_end": "followed until {}", "window": "followed for up to {:,g} days"}


def counts(cohort: Cohort) -> None:
    figures = {"Patients": cohort.n_patients, "Readmissions": cohort.n_readmissions, "Deaths": cohort.n_deaths}
    figures["Covariates"] = cohort.covariates.shape[1]
    for column, (label, figure) in zip(st.columns(4, border=True), figures.items(), strict=True):
        column.metric(label, f"{figure:,}")


def glance(draft: Draft, stages: Stages, layout: Layout, cohort: Cohort) -> None:
    """All that most users need to check before they go on."""
    left, right = st.columns([3, 1], gap="medium")
    parts = [f"{PARTS[part].lower()} {_part(value)}" for part, value in layout.named().items()]
    parts += [escape(text.format(layout.given()[end])) for end, text in ENDS.items() if end in layout.given()]
    left.markdown(f"**Read as {type(layout).__name__}:** {'; '.join(parts)}.")
    if cohort.recipe and cohort.recipe.candidates is not None:
        left.markdown(f"**Made at every discharge:** {_made(cohort.recipe.candidates, cohort.scores.columns)}.")
    off = [f"**{escape(name)}** {escape(why)}" for name, why in stages.off.items() if name not in cohort.covariates]
    if off:
        more = f"; and {len(off) - 3} more, listed under Covariates" if len(off) > 3 else ""
        left.markdown(f"**Switched off:** {'; '.join(off[:3])}{more}.")
    if cohort.flow and cohort.flow.excluded:
        reasons = "; ".join(
            f"{count(patients, 'patient')}, {escape(reason)}" for reason, patients in cohort.flow.excluded
        )
        left.markdown(f"**Excluded:** {reasons}.")
    unit = draft.bound("unit", cohort.time_unit, partial(draft.set_option, "time_unit"))
    dated = bool(stages.timeline and stages.timeline.dated)
    right.selectbox("Time is in", TIME_UNITS, None, placeholder="Not stated", disabled=dated, **unit)
    if stages.unit_reason:
        right.caption(stages.unit_reason)
    _answers(draft)
    to_review = [note for note in cohort.notes if isinstance(note, Note) and note.review]
    if review := [escape(text) for text in (*cohort.caveats, *to_review)]:
        rest = [f"And {len(review) - MOST_WARNINGS} more, under Cleaning notes."] * (len(review) > MOST_WARNINGS)
        st.warning(bullets([*review[:MOST_WARNINGS], *rest]), icon=":material/rule:")


def _made(candidates: Iterable[Candidate], scores: Iterable[str]) -> str:
    kinds = Counter(MADE[candidate.kind] for candidate in candidates)
    return (
        ", ".join([*(count(number, noun) for noun, number in kinds.items()), *["LACE"] * ("LACE" in scores)])
        or "nothing"
    )


def _part(value: str | tuple) -> str:
    if isinstance(value, str):
        return f":gray-background[{escape(value)}]"
    return f"{_part(value[0])} = {escape(listed(value[1], quote=''))}"


def bullets(lines: list[str]) -> str:
    return lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines)


def _answers(draft: Draft) -> None:
    options = draft.options
    given = ["leave out patients with a bad row"] * (options.bad_rows == "exclude")
    wild = {"any column": options.wild_values} if isinstance(options.wild_values, str) else options.wild_values
    given += [WILD[answer].format(escape(name)) for name, answer in wild.items() if answer in WILD]
    given += ["use only the units that you named"] * (options.units not in ("ask", {}))
    given += [ACCEPTING[Check(check)] for check in options.accept]
    if given:
        said = "; ".join(given) if len(options.accept) < len(Check) else "go on without any check of the result"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**You chose to** {said}.", width="content")
            st.button("Ask again", type="tertiary", icon=":material/undo:", on_click=draft.forget_answers)


def _show(frame: pd.DataFrame, **keywords: Any) -> None:
    """Text is sent as it stands: a category would bring every level of the whole column with it."""
    frame = frame.iloc[:, :PREVIEW_COLUMNS]
    text = {name: "str" for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)}
    st.dataframe(frame.astype(text), height=min(38 + 35 * len(frame), 300), placeholder="", **keywords)


def rows(table: Table, numbers: Any) -> None:
    _show(table.as_written(numbers[:PREVIEW_ROWS]))


def preview(table: Table) -> None:
    shown = f", of which the first {PREVIEW_ROWS} are shown" * (len(table) > PREVIEW_ROWS)
    st.caption(f"The file as it was read: {count(len(table), 'row')}{shown}.")
    rows(table, table.rows)


def details(table: Table, cohort: Cohort) -> None:
    titles = ["Preview", "Patient flow", f"Cleaning notes ({len(cohort.notes)})", "Cleaned table"]
    file, flow, notes, clean = st.tabs(titles)
    with file:
        preview(table)
    if cohort.flow:
        patient_flow(cohort.flow, flow)
    with notes:
        _notes(table, cohort)
        if cohort.left_out is not None and len(cohort.left_out):
            st.caption("The codes and results that were not used:")
            _show(cohort.left_out.head(PREVIEW_ROWS).rename(columns=str.capitalize), hide_index=True)
            download_csv("Download this list", cohort.left_out.set_index("table"), "left_out.csv")
    with clean:
        cleaned(cohort)


def patient_flow(flow: Flow, place: Any = st) -> None:
    from swjm_core.charts.flow import flow_chart  # the first page needs no charts

    steps = "; ".join(f"{step}, {patients:,}" for step, patients in flow.to_frame().itertuples(index=False))
    place.altair_chart(flow_chart(flow), width="content", alt=steps)


def cleaned(cohort: Cohort) -> None:
    st.caption(
        "What the model sees: a row for each stretch of follow-up. Event is a readmission at its end, and status is "
        "death. A number that is still empty is filled in by each fit."
    )
    _show(cohort.subset(cohort.first_rows < PREVIEW_ROWS).to_frame().head(PREVIEW_ROWS), hide_index=True)
    st.download_button(
        "Download the cleaned table",
        lambda: to_csv(cohort.to_frame()),
        "cleaned_cohort.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


def _notes(table: Table, cohort: Cohort) -> None:
    if not cohort.notes:
        st.caption("Nothing needed cleaning.")
        return
    st.markdown("\n".join(f"- {escape(note)}" for note in cohort.notes))
    with_rows = {str(note): note for note in cohort.notes if isinstance(note, Note) and len(note.rows)}
    if with_rows and (text := st.selectbox("List the rows of a note", with_rows, None, placeholder="Choose a note")):
        numbers = with_rows[text].rows
        st.caption(f"{count(len(numbers), 'row')} of the file: {listed(numbers, 20, '')}.")
        if len(found := table.as_written(numbers)):
            _show(found.head(PREVIEW_ROWS))
            download_csv("Download these rows", found, "rows.csv")


def settings(draft: Draft, stages: Stages) -> None:
    save, open_ = st.columns(2, gap="medium")
    with open_:
        source.uploader("Open saved settings for this file", "settings", partial(_open, draft), ["json"])
        source.refusal("settings")
    if stages.analysis is None or stages.cohort is None:
        save.caption("Settings can be saved once the file has loaded.")
        return
    analysis = replace(stages.analysis, settings=state.workspace().settings)
    save.caption(
        "One small file holds the columns, the cleaning choices and the Model page's settings, and no patient data. "
        "It gives the same cross-validated fit here, in Python and with `swjm fit FILE --settings analysis.json`."
    )
    save.download_button(
        "Save the settings", analysis.to_json(), "analysis.json", on_click="ignore", icon=":material/download:"
    )
    st.caption("The same analysis in Python")
    files = [file.name for file in (draft.file, *draft.others)] if draft.others else draft.file.name
    st.code(analysis.to_python(files, (draft.patients or draft.file).name), wrap_lines=True)


def _open(draft: Draft, file: File) -> None:
    """Take up saved settings only if they fit this file, so that a wrong one costs the user nothing."""
    try:
        analysis = load_analysis(file.contents)
        analysis.require_patients(draft.patients is not None)
        trial = draft.following(analysis)
        stages = trial.run()
        _require_columns(stages.table, analysis.layout.columns())
        if stages.error and not isinstance(stages.error, Problems):  # those are the file's, and can be answered
            raise stages.error
        if stages.timeline:
            _require_columns(Table(stages.timeline.candidates, stages.timeline.order), analysis.covariates or ())
    except InputError as error:
        st.session_state["data-refusal-settings"] = f"The settings were not opened. {error}"
    else:
        trial.settings = analysis.settings
        drafts.begin(trial)


def _require_columns(table: Table | None, names: Iterable[str]) -> None:
    if absent := [name for name in names if table and not table.find(name)]:
        raise InputError(f"The file lacks the columns {listed(absent)}.")
