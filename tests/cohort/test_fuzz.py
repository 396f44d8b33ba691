"""Whatever is fed in, the result is a valid cohort or an InputError. SWJM_FUZZ sets the number of cases."""

import os
import random

import numpy as np
import pytest

import swjm_core as sw
from swjm_core.cohort.layouts.templates import TEMPLATES
from swjm_core.cohort.options import AS_GIVEN
from swjm_core.terms.encoding import encoding_of

CASES = int(os.environ.get("SWJM_FUZZ", 40))
CELLS = [
    *("", " ", "NA", "0", "1", "2", "-1", "45", "365", "0.5", "1,5", "1.234", "1e400", "1e300", "1e-300", "inf", "<5"),
    *("yes", "N", "P001", "p001", "death", "readmission", "é", "٣", '"', "=1+1", "{rows}", "\0", "Total", "999", "007"),
    *("2023-02-24", "2023-09-09 10:00", "03/04/2023", "31/02/2023", "9999-12-31", "0001-01-01", "20230301", "45000"),
]
OPTIONS = [{}, {}, {"missing": "drop"}, {"categorical": ["age"]}, {"numeric": ["sex"]}, {"first_event_only": True}]
OPTIONS += [{"bad_rows": "exclude"}, {"bad_rows": "exclude", **AS_GIVEN}]


def damaged(text, rng):
    rows = [line.split(",") for line in text.splitlines()]
    rows += [[f"{row[0]}x{copy}", *row[1:]] for copy in range(rng.choice([0, 0, 6])) for row in rows[1:7]]
    for _ in range(rng.choice([1, 1, 2, 5])):
        row, other, at = rng.choice(rows), rng.choice(rows[1:]), rng.randrange(len(rows[0]))
        match rng.randrange(6):
            case 0 | 1:
                row[at] = rng.choice(CELLS)
            case 2:
                row[at] = other[rng.choice([at, at - 1])]
            case 3:
                rows.append(list(other))
            case 4:
                cell = rng.choice(CELLS)
                for row in rows[1:]:
                    row[at] = cell
            case 5:
                rows[1:] = rng.sample(rows[1:], rng.randint(1, len(rows) - 1))
    contents = bytearray("\n".join(map(rng.choice(",;\t").join, rows)).encode(rng.choice(["utf-8"] * 4 + ["utf-16"])))
    if rng.random() < 0.15:
        contents[rng.randrange(len(contents))] = rng.randrange(256)
    return bytes(contents[: rng.randrange(len(contents))] if rng.random() < 0.05 else contents)


def assert_valid(cohort):
    same = np.diff(cohort.patient) == 0
    assert cohort.ids.is_unique and np.array_equal(np.unique(cohort.patient), np.arange(cohort.n_patients))
    assert (np.diff(cohort.patient) >= 0).all() and cohort.flow.analysed == cohort.n_patients
    assert np.isfinite(cohort.stop).all() and (cohort.start >= 0).all() and (cohort.stop > cohort.start).all()
    assert (cohort.start[1:] >= cohort.stop[:-1])[same].all() and not cohort.death[:-1][same].any()
    assert cohort.can_be_readmitted[cohort.readmission].all()
    assert np.isfinite(encoding_of(cohort).encode(cohort.covariates)).all()


@pytest.mark.parametrize("kind", TEMPLATES)
def test_damaged_files_give_a_valid_cohort_or_an_input_error(kind):
    loaded = 0
    for seed in range(CASES):
        rng = random.Random(f"{kind}{seed}")
        try:
            cohort = sw.load_cohort(damaged(TEMPLATES[kind], rng), **rng.choice(OPTIONS))
        except sw.Problems as problems:
            assert len(problems.to_frame()) or not len(problems.rows)
            continue
        except sw.InputError:
            continue
        assert_valid(cohort)
        loaded += 1
    assert 0.1 * CASES < loaded < CASES


def test_no_event_is_lost_however_the_times_tie():
    for seed in range(CASES):
        rng = np.random.default_rng(seed)
        rows = [(patient, time, 1) for patient in range(5) for time in rng.integers(0, 4, rng.integers(4))]
        rows += [
            (patient, max([0] + [t for p, t, _ in rows if p == patient]) + rng.integers(2), patient % 2 * 2)
            for patient in range(5)
        ]
        text = "id,t,s\n" + "\n".join(",".join(map(str, row)) for row in rng.permutation(rows))
        cohort = sw.load_cohort(text.encode(), sw.Events("id", "t", ("s", 1), ("s", 2)), repeated_rows="keep")
        assert_valid(cohort)
        assert (cohort.n_readmissions, cohort.n_deaths) == (len(rows) - 5, 2)


@pytest.mark.parametrize("kind", TEMPLATES)
def test_a_file_with_no_id_at_all_is_refused(kind):
    header, *rows = TEMPLATES[kind].splitlines()
    with pytest.raises(sw.InputError, match=r"Row 2: .* is empty"):
        sw.load_cohort("\n".join([header, *(row[row.index(",") :] for row in rows)]).encode())
