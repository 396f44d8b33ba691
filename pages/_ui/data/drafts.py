"""The file being worked on and the user's choices about it. A stage of loading is redone when its inputs change."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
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
from swjm_core.cohort.hospital.arrangement import Arrangement, arrange, gather
from swjm_core.cohort.hospital.export import table_name
from swjm_core.cohort.hospital.linking import LINKING, Linked, link
from swjm_core.cohort.ids import identify
from swjm_core.cohort.kinds import LAYOUTS, PARTS, STAY_KINDS, Layout, column_of
from swjm_core.cohort.options import Options
from swjm_core.cohort.problems import Answer
from swjm_core.cohort.recipe import Recipe
from swjm_core.cohort.screening.screen import screen, switched_off_notes
from swjm_core.cohort.spans import Timeline
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.selection.settings import Settings
from swjm_core.tables.table import Table

ALIKE = 0.75  # the share of columns, and of patients, that a mended file has in common with the first


class File(NamedTuple):
    name: str
    contents: bytes


@dataclass
class Stages:
    """How far loading got, and what stopped it."""

    names: list[str] = field(default_factory=list)  # of the tables in the files
    tables: Arrangement | None = None
    main: Table | None = None
    patients: Table | None = None
    table: Table | None = None  # the two joined
    proposal: Proposal | None = None  # with the user's corrections
    layout: Layout | None = None
    linked: Linked | None = None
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
    others: tuple[File, ...] = ()  # more tables, whose parts are proposed
    patients: File | None = None
    recipe: Recipe = field(default_factory=Recipe)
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

    @property
    def name(self) -> str:
        return self.title or self.file.name + (f" and {len(self.others)} more" if self.others else "")

    def following(self, analysis: Analysis) -> Draft:
        """A draft of the same files with every choice taken from `analysis`."""
        layout: Any = analysis.layout
        return replace(
            self,
            options=analysis.options,
            recipe=analysis.recipe,
            kind=type(layout).__name__.lower(),
            parts={part: None for part in layout.parts() if part not in STAY_KINDS} | layout.given(),
            listed=analysis.covariates,
            switches={},
            unit_chosen=True,
            token=uuid4().hex,
            _kept=dict(self._kept),
        )

    def with_files(self, files: list[File]) -> Draft:
        """A draft of other files. If those are these ones mended, it keeps the choices."""
        fresh = Draft(files[0], others=tuple(files[1:]))
        again = deepcopy(replace(self, file=fresh.file, others=fresh.others, mended=True, token=fresh.token, _kept={}))
        return again if not self.title and _same_records(self.read(), again.read()) else fresh

    def add_files(self, files: list[File]) -> None:
        named = {table_name(file.name): file for file in (self.file, *self.others, *files)}
        self.file, *others = named.values()
        self.others, self.listed = tuple(others), None
        self.set_recipe(tables={part: name for part, name in self.recipe.tables.items() if name}, candidates=None)

    def set_recipe(self, **changes: Any) -> None:
        self.recipe = replace(self.recipe, **changes)

    def set_entry(self, name: str, key: str, value: Any) -> None:
        """One entry of a mapping in the recipe. An empty value removes it."""
        self.set_recipe(**{name: {own: one for own, one in {**getattr(self.recipe, name), key: value}.items() if one}})

    def set_code_list(self, name: str, codes: list[str]) -> None:
        self.set_entry("code_lists", name, codes)
        self.switches[name] = True

    def set_units(self, test: str, units: str) -> None:
        earlier = self.options.units if isinstance(self.options.units, Mapping) else {}
        self.set_option("units", {name: own for name, own in {**earlier, test: units}.items() if own})
        self.set_recipe(candidates=None)

    def set_table(self, part: str, shown: Mapping[str, str | None], standard: str | None, name: str | None) -> None:
        """Give a table its part. It leaves any other, and the rest stay as they were `shown`."""
        tables = {own: None if table == name else table for own, table in shown.items()} | {part: name}
        columns = {own: named for own, named in self.recipe.columns.items() if tables.get(own) == shown.get(own)}
        self.set_recipe(tables=tables, columns=columns, standard=standard, candidates=None)
        if part == "stays":
            self.kind, self.parts, self.listed = None, {}, None

    def set_column(self, table: str, part: str, name: str | None) -> None:
        self.set_entry("columns", table, {**self.recipe.columns.get(table, {}), part: name})
        self.set_recipe(candidates=None, code_system=None)

    def answer(self, answer: Answer) -> None:
        self.options = self.options.answered(answer)

    def forget_answers(self) -> None:
        self.options = replace(self.options, bad_rows="ask", wild_values="ask", units="ask", accept=())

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

    def run(self, monitor: Monitor | None = None) -> Stages:
        stages = Stages()
        try:
            self._read(stages)
            self._build(stages, monitor)
        except InputError as error:
            stages.error = error
        return stages

    def read(self) -> Stages:
        """Only as far as the tables and their columns, without the slow joins."""
        stages = Stages()
        with suppress(InputError):
            self._read(stages)
            stages.proposal = self._proposal(stages.table, {}) if stages.table else None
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
        options, recipe, files = self.options, self.recipe, (self.file, *self.others)
        source = {file.name: file.contents for file in files} if self.others else self.file.contents
        patients = self.patients and self.patients.contents
        inputs = files, patients, options.reading(), options.patients_sheet
        export, apart = self.once("export", inputs, lambda: gather(source, options, patients=patients))
        stages.names = list(export)
        arranging = export, recipe.standard, recipe.tables
        if apart:  # the main table alone first, so that a wrong patient table can be removed
            stages.main = stages.table = self.once("main", arranging, lambda: arrange(export, {}, recipe)).main
            stages.proposal = self._proposal(stages.main, {})
        tables = stages.tables = self.once("tables", arranging, lambda: arrange(export, apart, recipe))
        stages.main, stages.table, stages.patients = tables.main, tables.main, tables.patients
        if tables.patients:
            stages.proposal = self._proposal(tables.main, {})
        given = {part: name for part in ("id", "followup") if (name := self._parts_in(tables.main).get(part))}
        coded = recipe.readmission_codes and (recipe.readmission_codes, recipe.columns, given)
        joining = tables, given.get("id"), options.patients_id, coded
        stages.table = self.once("table", joining, lambda: load.main_table(tables, given, recipe, options))

    def _proposal(self, table: Table, usual: Mapping[str, Any]) -> Proposal:
        chosen = dict(usual) | self._parts_in(table)
        dates = {part: table[chosen[part]].name for part in ENDS if chosen.get(part)}
        kind = self.kind or (load.kind_for(usual, "admissions") if usual else None)
        proposal = self.once(
            f"proposal {len(table.columns)}", (table, kind, dates), lambda: propose(table, kind, dates)
        )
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

    def _build(self, stages: Stages, monitor: Monitor | None) -> None:
        table, tables, recipe = stages.table, stages.tables, self.recipe
        assert table is not None and tables is not None
        stages.proposal = self._proposal(table, load.usual_parts(tables, recipe))
        layout = stages.layout = stages.proposal.layout(table)
        linking = table, layout, self.options.units, [getattr(recipe, name) for name in LINKING]
        linked = self.once("linked", linking, lambda: link(table, layout, self.options, tables, recipe, monitor))
        stages.linked, inputs = linked, (linked, recipe, self.options.for_follow_up())
        timeline = stages.timeline = self.once("timeline", inputs, lambda: load.follow(*inputs))
        stages.off = self.once("off", timeline, lambda: screen(timeline))
        covariates, options = self._covariates(timeline, stages.off), self._options(timeline, stages)
        settled = replace(timeline.recipe, layout=None)
        stages.analysis = Analysis(layout, covariates, options, patient_file=self.patients is not None, recipe=settled)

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
    state.set_cohort(cohort, draft.name if draft else "")
    st.session_state["data-draft"], st.session_state["data-published"] = draft, (draft, cohort)
    if draft and draft.settings:
        state.set_settings(draft.settings)
        draft.settings = None
    return changed
