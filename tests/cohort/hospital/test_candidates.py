"""What is known at each discharge, against plain loops and small cases worked by hand."""

import numpy as np
import pandas as pd
import pytest
from exports import UNITS, at_discharges, load, random_export, rows
from pycomorb import comorbidity

import swjm_core as sw
from swjm_core.cohort.hospital.episodes import lace

DAY = pd.Timedelta(days=1)
STAYS = rows("""
    patient,stay,admitted,discharged
    A,1,2021-01-01,2021-01-05
    A,2,2021-03-01,2021-03-04
    B,3,2021-02-01,2021-02-03
""")


def plainly(export, lookback):
    stays, codes, labs = export["stays"], export["codes"], export["labs"]
    visits, stays = stays[stays["class"] == "ED"], stays[stays["class"] != "ED"]
    known = codes["date"].fillna(codes["stay_id"].map(stays["discharged"]))
    found, so_far = [], []
    for number, stay in enumerate(stays.itertuples()):
        day, row = stay.admitted.normalize(), {}
        for test in UNITS:
            own = labs[(labs["patient_id"] == stay.patient_id) & (labs["test"] == test)]
            own = own[(own["taken"] <= stay.discharged) & (own["taken"] > stay.discharged - lookback * DAY)]
            row[test] = own.sort_values("taken")["value"].iloc[-1] if len(own) else np.nan
        ends, seen = (table["discharged"][table["patient_id"] == stay.patient_id] for table in (stays, visits))
        row["Stays in the past year"] = ends.between(day - 365 * DAY, day).sum()
        row["Emergency visits in the past year"] = seen.between(day - 365 * DAY, day).sum()
        has = list(codes["icd10"][(codes["patient_id"] == stay.patient_id) & (known <= stay.discharged)])
        row["lungs"], row["Influenza and pneumonia (J09-J18)"] = any(code[0] == "J" for code in has), "J18.9" in has
        nights = (stay.discharged.normalize() - day).days
        row["LACE"] = (nights if nights < 4 else 4 if nights < 7 else 5 if nights < 14 else 7) + 3 * (
            stay.urgency != "Elective"
        )
        row["LACE"] += min(seen.between(day - 182 * DAY, day).sum(), 4)
        found.append(row)
        so_far += [(number, code, 0) for code in [*has, "Z00"]]
    found, so_far = pd.DataFrame(found), pd.DataFrame(so_far, columns=["id", "code", "age"])
    for index in ("Charlson", "Elixhauser"):
        scored = comorbidity(index.lower(), so_far, return_categories=True).set_index("id").sort_index()
        found[f"{index} score"] = scored[f"{index} Comorbidity Index"]
        found = found.join(scored.rename(columns=lambda name, index=index: f"{name.split(',')[0]} ({index})"))
    found["LACE"] += found["Charlson score"].where(found["Charlson score"] < 4, 5)
    return found


@pytest.mark.parametrize("seed, lookback", [(1, None), (2, 60)])
def test_every_candidate_at_every_discharge_is_that_of_a_plain_loop(seed, lookback):
    export = random_export(seed)
    ours = at_discharges(load(export, lookback=lookback, code_lists={"lungs": ["J00-J99"]}))
    expected = plainly(export, lookback or 10_000)
    shared = [name for name in ours if name in expected]
    assert len(shared) >= 20 and {"LACE", "lungs", "sodium", "Any malignancy (Charlson)"} <= set(shared)
    np.testing.assert_array_equal(ours[shared].astype(float), expected[shared].astype(float))


@pytest.mark.parametrize("seed", range(4))
def test_nothing_recorded_after_a_discharge_informs_it(seed):
    """Each patient's records are cut at one of their discharges, and other records take the place of the later ones."""
    export, other = random_export(seed), random_export(seed + 100)
    stays = export["stays"][export["stays"]["class"] != "ED"]
    cut = stays.sample(frac=1, random_state=seed).groupby("patient_id")["discharged"].first()

    def is_early(table, dates):
        return dates <= table["patient_id"].map(cut)

    changed = dict(export)
    other["stays"]["stay_id"] += 10_000
    other["codes"]["stay_id"] += 10_000
    for name, date in (("stays", "admitted"), ("labs", "taken"), ("codes", "date")):
        parts = []
        for source, early in ((export, True), (other, False)):
            table, dates = source[name], source[name][date]
            if name == "codes":
                dates = dates.fillna(table["stay_id"].map(source["stays"].set_index("stay_id")["admitted"]))
            later = ~is_early(table, dates - 2 * DAY * int(name != "labs"))
            parts.append(table[is_early(table, dates) if early else later])
        changed[name] = pd.concat(parts, ignore_index=True)
    cohort = load(export)
    again = load(changed, covariates=list(cohort.covariates), candidates=cohort.recipe.choices()["candidates"])
    before, after = at_discharges(cohort), at_discharges(again)
    early = before.index[is_early(stays, stays["discharged"])]
    assert len(early) < len(before) and not after.index.equals(before.index)
    pd.testing.assert_frame_equal(after.loc[early], before.loc[early], check_categorical=False)


def test_a_code_of_a_later_stay_is_not_known_earlier_whatever_its_date():
    codes = rows("patient,stay,code,date\nA,2,J44.9,2020-06-01\nB,3,J44.9,2021-02-20")
    found = at_discharges(load(STAYS, codes=codes, stay_id="stay"))
    assert list(found["Chronic pulmonary disease (Charlson)"]) == [0, 1, 0]


def test_a_discharge_with_no_time_of_day_knows_that_days_results_and_not_the_next_days():
    labs = rows("patient,test,value,time\nA,k,4,2021-01-05 18:00\nA,k,6,2021-01-06 00:00\nB,k,<3,2021-02-01")
    assert list(at_discharges(load(STAYS, measurements=labs))["k"]) == [4, 6, 3]


def test_icd_9_and_10_give_the_same_conditions_and_groups():
    codes = rows("patient,stay,icd_code\nA,2,428.0\nA,2,25040\nB,3,I50.9\nB,3,e112")
    found = at_discharges(load(STAYS, codes=codes, code_lists={"failure": ["428", "I50"]}))
    assert list(found["Charlson score"]) == [0, 3, 3] and list(found["failure"]) == [0, 1, 1]
    assert list(found["Elixhauser score"]) == [0, 7, 7]


@pytest.mark.parametrize(
    "nights, acute, charlson, visits, points",
    [
        (0, 0, 0, 0, 0),
        (3, 1, 3, 1, 10),
        (4, 0, 4, 0, 9),
        (6, 0, 0, 5, 8),
        (7, 0, 0, 0, 5),
        (13, 0, 0, 0, 5),
        (14, 1, 9, 4, 19),
    ],
)
def test_lace_has_its_published_points(nights, acute, charlson, visits, points):
    assert lace(np.array(nights), acute, charlson, visits) == points


def test_existing_scores_are_no_covariates_and_follow_a_subset():
    export = random_export(1)
    export["stays"]["HOSPITAL score"] = export["stays"]["stay_id"] % 7
    cohort = load(export, existing_score="hospital score")
    assert list(cohort.scores) == ["HOSPITAL score", "LACE"] and not set(cohort.scores) & set(cohort.covariates)
    half = cohort.subset(np.arange(cohort.n_patients) % 2 == 0)
    pd.testing.assert_frame_equal(at_discharges(half), at_discharges(cohort).loc[list(half.ids)])


MIXED = rows("""
    patient,date,test,value,unit
    A,2021-01-02,Creatinine,88,umol/L
    A,2021-03-02,Creatinine,2,mg/dL
    B,2021-02-02,Creatinine,70,µmol/l
""")


def test_mixed_units_are_a_question():
    with pytest.raises(sw.Problems, match=r"'Creatinine' is measured in several units.*mg/dL \(1 result\)") as asked:
        load(STAYS, measurements=MIXED)
    assert "units={'Creatinine': 'mg/dL'}" in str(asked.value)


@pytest.mark.parametrize(
    "units, expected",
    [
        ("commonest", [88, 88, 70]),
        ({"creatinine": "umol/L; mg/dL x 88.4"}, [88, 176.8, 70]),
        ({"Creatinine": "mg/dL"}, [np.nan, 2, np.nan]),
    ],
)
def test_an_answer_keeps_or_converts_units(units, expected):
    cohort = load(STAYS, covariates=["Creatinine"], measurements=MIXED, units=units)
    np.testing.assert_allclose(at_discharges(cohort)["Creatinine"], expected)


def test_rows_that_cannot_be_placed_are_counted_and_listed():
    codes = rows("patient,stay,code\nA,1,I50\nZ,9,I50\nZ,9,I10\n,,I10\nB,,I21\n,3,J44")
    labs = rows("patient,date,test,value\nA,,k,4\nA,soon,k,4\nB,2021-02-02,k,haemolysed\nB,2021-02-01,k,5")
    cohort = load(STAYS, codes=codes, measurements=labs)
    assert cohort.left_out.values.tolist() == [
        ["codes", "no such patient", "Z", "", 2],
        ["codes", "no patient id", "", "I10", 1],
        ["codes", "no readable date and no known stay", "B", "", 1],
        ["measurements", "no readable date", "A", "", 2],
        ["measurements", "a result that is no number", "", "haemolysed", 1],
    ]
    assert "Left out 2 rows of the codes with no such patient." in cohort.notes
    assert list(cohort.baseline["Chronic pulmonary disease (Charlson)"]) == [0, 1]


def test_tables_timed_in_days_inform_entry_and_codes_may_give_the_readmission():
    people = rows("id,age,futime,dead\n1,50,400,0\n2,60,300,1\n3,70,100,0")
    labs = rows("id,days,test,value\n1,-900,hdl,40\n2,-5,hdl,50\n2,0,hdl,55\n2,1,hdl,99\n3,-20,hdl,60")
    events = rows("id,days,event\n1,0,MI\n1,250,stroke\n2,30,MI\n2,90,stroke\n3,150,MI")
    cohort = sw.load_cohort({"a": people, "b": labs, "c": events}, readmission_codes=["MI", "stroke"], lookback=365)
    np.testing.assert_array_equal(cohort.baseline[["hdl", "MI"]], [[np.nan, 1], [55, 0], [60, 0]])
    assert list(cohort.stop[cohort.readmission]) == [250, 30] and "stroke" not in cohort.covariates


def test_each_interval_knows_what_came_before_its_start():
    intervals = rows("id,t.start,t.stop,event,status\n1,0,10,1,0\n1,10,30,0,0\n2,0,5,0,1")
    labs = rows("id,day,test,value\n1,0,k,1\n1,10,k,2\n1,11,k,3\n2,-1,k,4")
    assert list(sw.load_cohort(intervals, measurements=labs).covariates["k"]) == [1, 2, 4]
