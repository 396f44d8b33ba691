"""Where the data come from: an upload or a sample, a patient table, and how the file is read."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from _ui.data import drafts
from _ui.data.drafts import Draft, File, Stages
from _ui.text import escape
from swjm_core.analysis import Analysis
from swjm_core.cohort.kinds import LAYOUTS
from swjm_core.cohort.layouts.templates import TEMPLATES
from swjm_core.cohort.options import Options
from swjm_core.cohort.samples import SAMPLES, Sample
from swjm_core.tables.limits import describe_limits

FORMATS = "CSV, TSV, Excel, Parquet, SAS, SPSS, Stata or R"
QUESTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "day_first": ("Order of dates", {True: "Day first: 03/04 is 3 April", False: "Month first: 03/04 is 4 March"}),
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "separator": ("Separator", {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}),
}


def uploader(label: str, name: str, take: Callable[[Any], None], types: Sequence[str] | None, **keywords: Any) -> None:
    """An uploader that hands its file, or its list of files, to `take` and is then empty again."""
    count = st.session_state.get("data-uploads", 0)
    key = f"upload-{name}-{count}"

    def received() -> None:
        if given := st.session_state[key]:
            st.session_state["data-uploads"] = count + 1
            several = isinstance(given, list)
            files = [File(file.name, file.getvalue()) for file in (given if several else [given])]
            take(files if several else files[0])

    st.file_uploader(label, types, key=key, on_change=received, **keywords)


def choose(first_visit: bool) -> None:
    own, samples = st.columns([2, 3] if first_visit else [3, 2], gap="medium", border=first_visit)
    with own:
        label = "**Your own files**" if first_visit else "Other files, or these mended"
        uploader(label, "main", _take_files, None, help=describe_limits(), accept_multiple_files=True)
        if first_visit:
            st.caption(
                f"{FORMATS}, as your system exports it: one table, or several as files, a folder, a workbook or a zip."
            )
    with samples:
        st.markdown("**Or try a sample**" if first_visit else ":small[Or a sample]")
        with st.container(horizontal=not first_visit):
            for sample in SAMPLES.values():
                st.button(sample.title, on_click=_take_sample, args=[sample])
                if first_visit:
                    st.caption(sample.description)


def _take_files(files: list[File]) -> None:
    earlier = drafts.current()
    drafts.begin(earlier.with_files(files) if earlier else Draft(files[0], others=tuple(files[1:])))


def refusal(name: str) -> None:
    """Why the control called `name` did not take what it was last given. Call it just where that control is drawn."""
    if message := st.session_state.pop(f"data-refusal-{name}", None):
        st.warning(escape(message), icon=":material/warning:")


def _take_sample(sample: Sample) -> None:
    draft = Draft(File(sample.file, sample.path.read_bytes()), sample.title, sample.description)
    if sample.layout:
        draft = draft.following(Analysis(sample.layout, sample.covariates, Options(time_unit=sample.time_unit)))
    drafts.begin(draft)


def templates() -> None:
    for column, (name, layout) in zip(st.columns(len(LAYOUTS), border=True), LAYOUTS.items(), strict=True):
        column.markdown(f"**{layout.__name__}**")
        column.caption(layout.description)
        column.space("stretch")
        template(name, column)


def template(kind: str, place: Any = st) -> None:
    file = f"{kind}_template.csv"
    place.download_button("Template", TEMPLATES[kind], file, "text/csv", on_click="ignore", icon=":material/download:")


def ask(draft: Draft, option: str) -> None:
    """The answers to a question that the file leaves open."""
    label, answers = QUESTIONS[option]
    st.radio(label, list(answers), None, answers.__getitem__, horizontal=True, **draft.option(option, "-asked"))


def reading(draft: Draft) -> None:
    st.caption("These are worked out from the file. Set one only if the preview looks wrong.")
    upper, lower, automatic = st.columns(3), st.columns(3), "Automatic"
    for column, (option, (label, answers)) in zip(upper, QUESTIONS.items(), strict=True):
        shown = answers.__getitem__
        column.selectbox(label, list(answers), None, shown, placeholder=automatic, **draft.option(option))
    lower[0].number_input(
        "Row with the column names", 1, 200, None, placeholder=automatic, **draft.option("header_row")
    )
    lower[1].text_input(
        "Text encoding",
        placeholder="Automatic, or a name like cp1250",
        **draft.bound(
            "encoding", draft.options.encoding or "", lambda name: draft.set_option("encoding", name or None)
        ),
    )
    marks = list(draft.options.missing_marks)
    lower[2].multiselect(
        "Other marks for a missing value",
        marks,
        accept_new_options=True,
        placeholder="Type one, such as 99",
        **draft.bound("marks", marks, lambda marks: draft.set_option("missing_marks", marks)),
    )
    refusal("encoding")


def sheet(draft: Draft, stages: Stages) -> None:
    if stages.main and len(stages.main.sheets) > 1 and not (stages.tables and stages.tables.names):
        chosen = draft.bound("sheet", stages.main.sheet, lambda name: draft.set_option("sheet", name))
        st.selectbox("Sheet", stages.main.sheets, width=320, **chosen)


def patient_table(draft: Draft, stages: Stages) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        if draft.patients:
            st.markdown(f"Patient table: **{escape(draft.patients.name)}**")
            st.button("Remove the patient table", on_click=draft.set_patients, args=[None])
        label = "Patient table (optional): a second file with a row for each patient, such as birth and death dates"
        uploader("Patient table, mended" if draft.patients else label, "patients", draft.set_patients, None)
    book = stages.patients if draft.patients else stages.main
    if book and len(book.sheets) > 1:
        label = "Its sheet" if draft.patients else "Or a sheet of this workbook"
        right.selectbox(label, book.sheets, None, placeholder="Choose a sheet", **draft.option("patients_sheet"))
    if stages.patients:
        names = list(stages.patients.columns)
        right.selectbox("Its patient id", names, None, placeholder="Automatic", **draft.option("patients_id"))
