"""Whether the result of loading is believable. Each check here is one that the user can `accept`."""

import numpy as np

from swjm_core.arrays import Flags, Ints, firsts, lasts
from swjm_core.cohort.options import PER_YEAR
from swjm_core.cohort.problems import Check
from swjm_core.cohort.records import ENOUGH_PATIENTS, Records
from swjm_core.cohort.spans import Spans
from swjm_core.cohort.wild import ENOUGH, most_wild
from swjm_core.words import number_text

DIED_FIRST, NEVER_ADMITTED = "died in the first stay", "no inpatient stay"
LARGE_SHARE = 0.2
MOST = 0.5
FEWEST = 3  # patients or events: no smaller loss is called large
LIFETIME = 100  # years
FAR_LONGER = 5  # times the follow-up of nearly everybody else


def check_length_of_follow_up(records: Records, spans: Spans, unit: str | None) -> None:
    """Nobody is followed for more than a lifetime, or many times as long as the others."""
    last = lasts(spans.patient)
    ends = np.zeros(len(records.ids))
    ends[spans.patient[last]] = spans.stop[last]
    longest = LIFETIME * PER_YEAR[unit] if unit else np.inf
    if (patients := int(last.sum())) > ENOUGH:
        place = patients - 1 - most_wild(patients)
        longest = min(longest, FAR_LONGER * np.partition(spans.stop[last], place)[place])

    def length(at: int) -> str:
        end = ends[records.patient[at]]
        return f"{end / PER_YEAR[unit]:,.0f} years" if unit and end > 2 * PER_YEAR[unit] else number_text(end)

    records.problem(
        records.rows_of(ends > longest),
        lambda at: f"follow-up lasts {length(at)}, which is too long to believe",
        "Correct the time or date at which it ends, or the time unit.",
        Check.LONG_FOLLOW_UP,
    )
    records.check()


def is_large(lost: int, total: int, share: float = LARGE_SHARE) -> bool:
    return lost >= FEWEST and total >= ENOUGH_PATIENTS and lost > share * total


def check_losses(records: Records, as_read: Records) -> None:
    """Cleaning should leave most of the patients, readmissions and deaths. Who never came home was never eligible."""
    eligible = np.ones(len(records.ids), bool)
    lost = dict(records.excluded)
    for reason in (NEVER_ADMITTED, *records.rules):
        eligible[lost.pop(reason, [])] = False
    if is_large(len(lost.get(DIED_FIRST, ())), eligible.sum(), MOST):
        lost = {DIED_FIRST: lost[DIED_FIRST]}
    else:
        eligible[lost.pop(DIED_FIRST, [])] = False
    if not lost or records.accepts(Check.LOSSES):
        return
    gone = np.concatenate(list(lost.values()))
    tallies = {"patients": np.ones(len(eligible), int), **records.events}
    shares = {noun: (count[gone].sum(), count[eligible].sum()) for noun, count in tallies.items()}
    if large := [f"{part:,} of {whole:,} {noun}" for noun, (part, whole) in shares.items() if is_large(part, whole)]:
        reasons = "; ".join(f"{reason} ({len(who):,})" for reason, who in lost.items())
        finding = as_read.doubtful(
            Check.LOSSES,
            f"Cleaning removes {' and '.join(large)}. Patients are excluded for: {reasons}.",
            "Those who are left may not be typical. Check the columns and choices behind that reason.",
            np.flatnonzero(np.isin(as_read.patient, gone)),
        )
        records.doubts.append(finding)


def check_outcomes(records: Records, spans: Spans) -> None:
    """Among enough patients, somebody is readmitted and somebody survives."""
    patients = np.count_nonzero(firsts(spans.patient))
    if patients < ENOUGH_PATIENTS:
        return
    if not spans.readmission.any():
        records.doubt(
            Check.NO_READMISSIONS,
            f"None of the {patients:,} patients is readmitted.",
            "Check that the id is the patient's and not the stay's, and which columns or codes give readmissions.",
        )
    if spans.death.sum() == patients:
        records.caveats.append("Every patient in the records died, so risks of death are too high for other patients.")
        records.doubt(
            Check.NO_SURVIVORS,
            f"All {patients:,} patients die during follow-up.",
            "Check that the file holds the survivors too, and that the column for death means death.",
        )


def check_ends_of_follow_up(records: Records, cut_short: Ints, could_be: int, share: float, repair: str) -> None:
    """Follow-up that stops because a patient came to hospital leaves out the quiet time after it.

    `cut_short` has a row for each survivor whose follow-up stops so, out of the `could_be` for whom it could have.
    """
    if is_large(len(cut_short), could_be, share):
        records.caveats.append(
            "For many patients the records end at a stay in hospital, so the risks are likely to be too high."
        )
        text = "Follow-up ends at the last stay in hospital for {patients} who did not die, which distorts every risk."
        records.doubt(Check.ENDS_AT_READMISSION, text, repair, cut_short)


def readmitted_survivors(spans: Spans) -> Flags:
    """The last span of each patient who was readmitted and did not die."""
    return lasts(spans.patient) & ~spans.death & (spans.readmissions_before() + spans.readmission > 0)
