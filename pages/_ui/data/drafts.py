"""The file being worked on and the user's choices about it. A stage of loading is redone when its inputs change."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple
from uuid import uuid4

import streamlit as st

from _ui import state
from swjm_core.analysis import Analysis
from swjm_core.cohort import load
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.guess.proposal import Proposal, guess_unit, propose
from swjm_core.cohort.guess.stay_dates import ENDS
from swjm_core.cohort.ids import identify
from swjm_core.cohort.kinds import LAYOUTS, PARTS, STAY_KINDS, Layout, column_of
from swjm_core.cohort.options import Options
from swjm_core.cohort.problems import Answer
from swjm_core.cohort.screening.screen import screen, switched_off_notes
from swjm_core.cohort.spans import Timeline
from swjm_core.errors import InputError
from swjm_core.selection.settings import Settings
from swjm_core.tables.table import Table, read_table

ALIKE = 0.75  # the share of columns, and of patients, that a mended file has in common with the first


class File(NamedTuple):
    name: str
    contents: bytes


@dataclass
class Stages:
    """How far loading got, and what stopped it."""

    main: Table | None = None
    patients: Table | None = None
    table: Table | None = None  # the two joined
    proposal: Proposal | None = None  # with the user's corrections
    layout: Layout | None = None
    timeline: Timeline | None = None
    off: dict[str, str] = field(default_factory=dict)
    unit_reason: str = ""
    analysis: Analysis | None = None
    cohort: Cohort | None = None
    error: InputError | None = None


@dataclass(eq=False)
class Draft:
    file: File
    title: str = ""
    about: str = ""
    patients: File | None = None
    options: Options = field(default_factory=Options)
    kind: str | None = None  # None takes the proposed layout
    parts: dict[str, Any] = field(default_factory=dict)  # the user's columns; None or False clears a proposed one
    listed: tuple[str, ...] | None = None  # covariates that start on, where a sample or saved settings name them
    switches: dict[str, bool] = field(default_factory=dict)
    unit_chosen: bool = False
    settings: Settings | None = None  # to take effect with the next cohort
    opened: set[str] = field(default_factory=set)  # panels that a problem opened, which then stay open
    mended: bool = False  # the choices were made for an earlier copy of the file
    token: str = field(default_factory=lambda: uuid4().hex)
    _kept: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def following(self, analysis: Analysis) -> Draft:
        """A draft of the same files with every choice taken from `analysis`."""
        layout: Any = analysis.layout
        return replace(
            self,
            options=analysis.options,
            kind=type(layout).__name__.lower(),
            parts={part: None for part in layout.parts() if part not in STAY_KINDS} | layout.given(),
            listed=analysis.covariates,
            switches={},
            unit_chosen=True,
            token=uuid4().hex,
            _kept=dict(self._kept),
        )

    def with_file(self, file: File) -> Draft:
        """A draft of another file. If that is this one mended, it keeps the choices."""
        again = replace(deepcopy(replace(self, _kept={})), file=file, mended=True, token=uuid4().hex)
        return again if not self.title and _same_records(self.run(), again.run()) else Draft(file)

    def answer(self, answer: Answer) -> None:
        self.options = self.options.answered(answer)

    def forget_answers(self) -> None:
        self.options = replace(self.options, bad_rows="ask", wild_values="ask", accept=())

    def set_part(self, part: str, value: Any) -> None:
        self.parts[part] = False if value is None and part in STAY_KINDS else value

    def set_option(self, name: str, value: Any) -> None:
        self.options = replace(self.options, **{name: value})
        self.unit_chosen |= name == "time_unit"
        if name in ("sheet", "header_row", "separator", "encoding"):  # the columns are other ones now
            self.kind, self.parts, self.listed = None, {}, None

    def set_kind(self, kind: str) -> None:
        self.kind, self.parts = kind, {part: column for part, column in self.parts.items() if part == "id"}

    def set_patients(self, file: File | None) -> None:
        if not (file and self.patients):  # a mended table keeps its sheet and id
            self.options = replace(self.options, patients_sheet=None, patients_id=None)
        self.patients = file

    def bound(self, name: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
        """Keywords that make a widget show `value` and pass any new one to `change`."""
        key = f"data-{name}-{self.token}"
        state.show_value(key, value)

        def apply() -> None:
            try:
                change(st.session_state[key])
            except InputError as error:
                st.session_state[f"data-refusal-{name}"] = str(error)

        return {"key": key, "on_change": apply}

    def option(self, name: str, place: str = "") -> dict[str, Any]:
        return self.bound(name + place, getattr(self.options, name), lambda value: self.set_option(name, value))

    def run(self) -> Stages:
        stages = Stages()
        try:
            self._read(stages)
            self._build(stages)
        except InputError as error:
            stages.error = error
        return stages

    def once(self, stage: str, inputs: Any, work: Callable[[], Any]) -> Any:
        """The result of `work`, or its InputError, kept until `inputs` change."""
        if stage not in self._kept or self._kept[stage][0] != inputs:
            try:
                self._kept[stage] = (inputs, work())
            except InputError as error:
                self._kept[stage] = (inputs, error)
        if isinstance(result := self._kept[stage][1], InputError):
            raise result.with_traceback(None)
        return result

    def _read(self, stages: Stages) -> None:
        options, reading = self.options, self.options.reading()
        main = stages.main = stages.table = self.once(
            "main", reading, lambda: read_table(self.file.contents, **reading)
        )
        if self.patients or options.patients_sheet:
            file = self.patients or self.file
            inputs = (main, file, options.patients_sheet)
            second = stages.patients = self.once("patients", inputs, lambda: load.read_patients(file.contents, options))
            key = self._parts_in(main).get("id")
            joining = (main, second, key, options.patients_id)
            stages.proposal = self._proposal(main)
            stages.table = self.once("table", joining, lambda: load.joined(main, key, second, options))

    def _proposal(self, table: Table) -> Proposal:
        chosen = self._parts_in(table)
        dates = {part: table[chosen[part]].name for part in ENDS if chosen.get(part)}
        proposal = self.once("proposal", (table, self.kind, dates), lambda: propose(table, self.kind, dates))
        own = [part.name for part in fields(LAYOUTS[proposal.kind])]
        parts = {part: value for part in own if (value := (proposal.parts | chosen).get(part)) is not None}
        reasons = {part: why for part, why in proposal.reasons.items() if parts.get(part) == proposal.parts.get(part)}
        return replace(proposal, parts=parts, reasons=reasons)

    def _parts_in(self, table: Table) -> dict[str, Any]:
        """The user's choices, less those of columns that have gone, as they do with the patient table."""
        gone = [
            part for part, value in self.parts.items() if part in PARTS and value and not table.find(column_of(value))
        ]
        return {part: value for part, value in self.parts.items() if part not in gone}

    def _build(self, stages: Stages) -> None:
        table: Any = stages.table
        stages.proposal = self._proposal(table)
        layout = stages.layout = stages.proposal.layout(table)
        inputs = table, layout, self.options.for_follow_up()
        timeline = stages.timeline = self.once("timeline", inputs, lambda: load.follow(*inputs))
        stages.off = self.once("off", timeline, lambda: screen(timeline))
        covariates, options = self._covariates(timeline, stages.off), self._options(timeline, stages)
        stages.analysis = Analysis(layout, covariates, options, patient_file=self.patients is not None)

        def assemble() -> Cohort:
            cohort = load.assemble(timeline, covariates, options)
            off = {name: why for name, why in stages.off.items() if name not in covariates}
            return replace(cohort, notes=(*cohort.notes, *switched_off_notes(off)))

        stages.cohort = self.once("cohort", (timeline, covariates, options), assemble)

    def _covariates(self, timeline: Timeline, off: dict[str, str]) -> tuple[str, ...]:
        candidates = Table(timeline.candidates, timeline.records.table.rows)
        start = [name for name in timeline.candidates if name not in off]
        if self.listed is not None:
            start = [column.name for name in self.listed if (column := candidates.find(name))]
        order = dict.fromkeys(timeline.candidates if self.listed is None else [*start, *timeline.candidates])
        return tuple(name for name in order if self.switches.get(name, name in start))

    def _options(self, timeline: Timeline, stages: Stages) -> Options:
        """The options with the time unit settled, and without choices about columns that are no longer candidates."""
        options, find = self.options, Table(timeline.candidates, timeline.records.table.rows).find
        unit: str | None
        if timeline.dated:
            unit, stages.unit_reason = "days", "Counted between the dates."
        elif self.unit_chosen:
            unit = options.time_unit
        elif timeline.time_unit:
            unit, stages.unit_reason = timeline.time_unit, "The column names say so."
        else:
            unit, stages.unit_reason = guess_unit(timeline.spans.stop)
        return replace(
            options,
            time_unit=unit,
            categorical=tuple(filter(find, options.categorical)),
            numeric=tuple(filter(find, options.numeric)),
            references={name: level for name, level in options.references.items() if find(name)},
        )


def _same_records(old: Stages, new: Stages) -> bool:
    """Whether two files have mostly the same columns, and mostly the same patients if their ids are known."""
    if old.main is None or new.main is None:
        return old.main is None and new.main is not None
    if sum(name in new.main.columns for name in old.main.columns) < ALIKE * len(old.main.columns):
        return False
    name = old.proposal and old.proposal.parts.get("id")
    if not (name and old.main.find(name) and new.main.find(name)):
        return True
    before, after = (identify(table[name])[1].astype("str") for table in (old.main, new.main))
    return bool(before.isin(after).sum() >= ALIKE * max(len(before), len(after)) - 1)


def current() -> Draft | None:
    """The draft on the page. It is put away if another page has since supplied the cohort."""
    draft, cohort = st.session_state.get("data-published", (None, None))
    if cohort is not state.workspace().cohort:
        if st.session_state.get("data-draft") is draft:
            st.session_state["data-draft"] = None
        st.session_state["data-published"] = (None, state.workspace().cohort)
    return st.session_state.get("data-draft")


def published() -> Draft | None:
    """The draft that the cohort under study came from."""
    return st.session_state.get("data-published", (None, None))[0]


def begin(draft: Draft | None) -> None:
    st.session_state["data-draft"] = draft


def publish(draft: Draft | None, cohort: Cohort | None) -> bool:
    """Make `cohort` the one under study. True if that changed anything."""
    changed = cohort is not state.workspace().cohort
    state.set_cohort(cohort, (draft.title or draft.file.name) if draft else "")
    st.session_state["data-draft"], st.session_state["data-published"] = draft, (draft, cohort)
    if draft and draft.settings:
        state.set_settings(draft.settings)
        draft.settings = None
    return changed
