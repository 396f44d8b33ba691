"""Follow-up of the patients who meet the rules, with the candidates that the long tables give."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import numpy as np

from swjm_core.arrays import Floats, by_code, distinct, firsts
from swjm_core.cohort.hospital.codes import MOST_GROUPS
from swjm_core.cohort.hospital.eligibility import Entry, entry_by_stay, has_rules, rows_by_first
from swjm_core.cohort.hospital.episodes import past_use, whole_stays
from swjm_core.cohort.hospital.linking import Linked
from swjm_core.cohort.hospital.standards import KNOWN
from swjm_core.cohort.hospital.vocabulary import INDICES, SCORE, among
from swjm_core.cohort.kinds import Admissions
from swjm_core.cohort.layouts.stays import read_stays
from swjm_core.cohort.recipe import Candidate, Recipe
from swjm_core.cohort.records import Records
from swjm_core.cohort.spans import Timeline
from swjm_core.errors import InputError
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.notes import Note
from swjm_core.tables.spelling import fold
from swjm_core.words import listed

FREQUENT, FREQUENT_SHARE = 10, 0.05  # a candidate concerns so many patients, or this share of a small cohort


def eligible_timeline(
    records: Records, linked: Linked, recipe: Recipe, build: Callable[[Records], Timeline]
) -> Timeline:
    """`build` on the rows from each patient's index stay on, with what the dates say of each stay."""
    layout = linked.layout
    made: dict[str, Floats] = {}
    scores: dict[str, Floats] = {}
    keep = np.ones(len(records.table), bool)
    if isinstance(layout, Admissions) and (linked.is_hospital or has_rules(recipe)):
        checked = records.branch()
        parts = read_stays(checked, layout)
        checked.check()
        episodes = whole_stays(records, layout, parts)
        made, scores = past_use(episodes, linked) if linked.is_hospital else (made, scores)
        entry = entry_by_stay(episodes, recipe, linked, made)
        keep = _exclude(records, entry) & (episodes.of_row >= entry.first[records.patient])
        earlier = ~keep & (entry.first[records.patient] >= 0)
        records.note(earlier, "Follow-up starts at the index stay, so {stays} before it only count as history.")
    elif has_rules(recipe):
        keep = _exclude(records, rows_by_first(records, layout, recipe, linked))
    records.require_patients(int(keep.sum()))
    timeline = build(records.branch(keep))
    columns = {
        name: Column(name, NUMBER, values[keep]) for name, values in made.items() if not records.table.find(name)
    }
    return replace(
        timeline,
        candidates=timeline.candidates | columns,
        made=frozenset(columns),
        scores={name: values[keep] for name, values in scores.items()},
    )


def _exclude(records: Records, entry: Entry) -> np.ndarray:
    """Record each rule's patients. Returns the rows of the others."""
    for number, reason in enumerate(entry.reasons):
        records.exclude_by_rule(entry.failed == number, reason)
    return by_code(entry.failed, records.patient, -1) < 0


def with_candidates(timeline: Timeline, linked: Linked, recipe: Recipe) -> Timeline:
    """The timeline with every candidate, its existing scores, and the recipe that would make them again."""
    records, layout = timeline.records, linked.layout
    places = linked.places(records)
    values = {offer: linked.values(offer, recipe)[places] for offer in linked.offers(recipe)}
    if recipe.candidates is None:
        values = _frequent(values, timeline)
    made = {offer.name: Column(offer.name, NUMBER, cells) for offer, cells in values.items()}
    candidates, scores = timeline.candidates | made, timeline.scores
    if standard := KNOWN.get(linked.settled.get("standard") or ""):
        offered = set(map(fold, standard.covariates))
        candidates = {
            name: one for name, one in candidates.items() if fold(name) in offered or not records.table.find(name)
        }
    if recipe.existing_score and fold(recipe.existing_score) not in map(fold, scores):
        named = (column for name, column in candidates.items() if fold(name) == fold(recipe.existing_score))
        score = existing_score(next(named, None) or records.table[recipe.existing_score])
        candidates.pop(score.name, None)
        scores = {score.name: score.values} | scores
    records.notes += [*linked.notes(), *_unmatched(linked, recipe)]
    if isinstance(layout, Admissions):  # what was looked for and not found is not looked for in later exports
        layout = replace(layout, planned=layout.planned or False, inpatient=layout.inpatient or False)
    settled = replace(recipe, **linked.settled, candidates=tuple(values) if linked.is_hospital else None, layout=layout)
    return replace(
        timeline,
        candidates=candidates,
        made=timeline.made | set(made),
        scores=scores,
        recipe=settled,
        left_out=linked.left_out() if linked.is_hospital else None,
    )


def _unmatched(linked: Linked, recipe: Recipe) -> list[Note]:
    """A code of the user's that no record has is often a slip."""
    typed = dict.fromkeys(chain(recipe.index_codes, recipe.readmission_codes, *recipe.code_lists.values()))
    absent = [code for code in typed if linked.coded and not among([code], linked.coded.kinds).any()]
    return [Note(f"No record has the code {listed(absent)}. Check the spelling.", review=True)] if absent else []


def existing_score(column: Column) -> Column:
    score = as_numbers(column).settled()
    if score.kind != NUMBER or score.missing.all():
        raise InputError(f"The existing score '{column.name}' must hold numbers. Choose another column.")
    return score


def _frequent(values: dict[Candidate, Floats], timeline: Timeline) -> dict[Candidate, Floats]:
    """The user's lists and the scores, and the others that enough patients have and that repeat no earlier one."""
    spans = timeline.spans
    rows = distinct(spans.source)
    patient = timeline.records.patient[rows]
    enough = max(1, min(FREQUENT, FREQUENT_SHARE * np.count_nonzero(firsts(spans.patient))))
    kept: dict[Candidate, Floats] = {}
    seen, groups = set(), 0
    for offer, cells in values.items():
        has = ~np.isnan(cells[rows]) if offer.kind == "result" else cells[rows] > 0
        pattern = None if offer.kind == "result" else np.packbits(has).tobytes()
        if offer.kind in INDICES and offer.key == SCORE:
            kept[offer] = cells
        elif offer.kind == "list" or (
            np.count_nonzero(np.bincount(patient[has])) >= enough
            and (pattern is None or pattern not in seen)
            and (offer.kind != "group" or groups < MOST_GROUPS)
        ):
            kept[offer], groups = cells, groups + (offer.kind == "group")
            seen.add(pattern)
    return kept
