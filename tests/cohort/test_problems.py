"""Values that cannot be meant, results that are hard to believe, and bad rows: asked about, and never quietly used."""

import numpy as np
import pandas as pd
import pytest
from extracts import DEATH, ID, IN, OUT, RIGHT, counts, later, load, people, saved, stays

import swjm_core as sw

EVENTS = sw.Events("id", "t.stop", "event", "status")


def refusal(work, *arguments, **options):
    with pytest.raises(sw.Problems) as caught:
        work(*arguments, **options)
    return caught.value


def last_discharges():
    return people()[ID].map(stays().groupby(ID)[OUT].max())


@pytest.mark.parametrize("none", ["1899-12-30", "1970-01-01", "1111-11-11", "2099-12-31", "9999-09-09"])
def test_a_placeholder_date_is_empty(none, note):
    cohort = load(stays(), people().fillna({DEATH: none}))
    assert counts(cohort) == RIGHT and note(cohort, "stands for no date")
    contacts = people().assign(**{"Last contact": none})
    assert load(stays(), contacts).to_frame().equals(cohort.to_frame())
    assert none in str(refusal(load, stays(), contacts, study_end=None))


def test_a_placeholder_among_dates_saved_as_numbers_is_empty():
    dates = pd.to_datetime(people()[DEATH])
    for numbers in (
        dates.dt.strftime("%Y%m%d").fillna("99991231"),
        (dates - pd.Timestamp("1899-12-30")).dt.days.fillna(0),
    ):
        assert counts(load(stays(), people().assign(**{DEATH: numbers}))) == RIGHT


@pytest.mark.parametrize("none", ["1900-01-01", "0001-01-01", "1800-01-01"])
def test_a_placeholder_for_birth_gives_no_age(none):
    born = later(pd.Series(["1940-01-01"] * 60), np.arange(60) * 99).mask(np.arange(60) < 4, none)
    assert load(stays(), people().assign(DOB=born)).baseline["age"].isna().sum() == 4


@pytest.mark.parametrize(
    ("column", "date", "said"),
    [(OUT, "2023-04-06", "a year or more"), (IN, "2012-03-29", "a year or more"), (OUT, "2202-04-06", "far after")],
)
def test_a_mistyped_year_is_a_bad_row(column, date, said):
    table = stays()
    table.loc[4, column] = date
    problems = refusal(load, table, people())
    assert problems.rows.tolist() == [6] and said in str(problems)
    assert load(table, people(), bad_rows="exclude").flow.excluded == (("a row has a problem", 1),)


def test_a_long_stay_can_be_accepted():
    table = stays()
    table.loc[4, OUT] = "2023-04-06"
    assert "accept=['long_stays']" in str(refusal(load, table, people()))
    assert load(table, people(), accept="long_stays", wild_values="keep").n_patients == 60


def test_follow_up_that_is_far_too_long_is_asked_about(with_rows):
    assert "7,97" in str(refusal(load, stays(), people(), study_end="9999-12-31"))
    assert refusal(with_rows, "A,0,99999,0,0").rows.tolist() == [2]
    assert with_rows("A,0,99999,0,0", accept="long_follow_up").stop.max() == 99999
    assert "too long to believe" in str(refusal(with_rows, time_unit="years"))


@pytest.mark.parametrize("name", ["Last known alive", "last_follow_up"])
def test_a_death_after_the_last_contact_counts(name):
    patients = people().assign(**{name: last_discharges().where(people()[DEATH].notna(), "2023-12-31")})
    cohort = load(stays(), patients, study_end=None)
    assert cohort.to_frame().equals(load(stays(), people()).to_frame())
    assert load(stays(), patients, late_deaths="ignore", accept="losses").n_deaths == 0


def test_a_last_contact_that_is_only_the_last_stay_is_asked_about():
    patients = people().assign(**{"Last seen": last_discharges()})
    assert "ends at the last stay" in str(refusal(load, stays(), patients))
    assert counts(load(stays(), patients, last_contact=False)) == RIGHT


def test_many_stays_after_the_last_contact_are_asked_about():
    first = people()[ID].map(stays().groupby(ID)[OUT].min())
    assert "began after the patient's 'Last seen'" in str(
        refusal(load, stays(), people().assign(**{"Last seen": later(first, 5)}))
    )


def test_a_stay_after_death_is_asked_about():
    patients = people()
    patients.loc[patients[ID] == "P103", DEATH] = "2022-06-01"
    assert refusal(load, stays(), patients).rows.tolist()[:3] == [7, 8, 9]
    assert load(stays(), patients, accept="stays_after_death").n_deaths == 20


def test_nobody_dies_twice(with_rows, clean):
    assert "row 3: the patient dies here" in str(refusal(with_rows, "A,0,5,0,1", "A,5,9,0,1"))
    everywhere = clean.assign(status=clean.groupby("id")["status"].transform("max"))
    assert sw.load_cohort(everywhere).n_deaths == clean["status"].sum()
    twice = stays().assign(**{"Died in hospital": stays().index.isin([4, 6])})
    assert "row 8: the patient dies in this stay" in str(refusal(load, twice, people()))


@pytest.mark.parametrize(("name", "dead", "alive"), [("Deceased", "Y", "N"), ("vital_status", "Dead", "Alive")])
def test_a_death_without_its_date_is_a_bad_row(name, dead, alive):
    patients = people().assign(**{name: np.where(people()[DEATH].notna(), dead, alive)})
    assert counts(load(stays(), patients)) == RIGHT
    patients.loc[1, DEATH] = None
    assert f"row 3 of the patient table: '{name}' says" in str(refusal(load, stays(), patients))


@pytest.mark.parametrize(("usual", "wild"), [(5, 5000), (5, 50), (140, 14), (37, -1), (1.1, 97)])
def test_a_wild_value_is_put_to_the_user(usual, wild, clean):
    clean["lab"] = np.random.default_rng(0).normal(usual, usual / 40, len(clean)).round(2)
    clean.loc[0, "lab"] = wild
    problems = refusal(sw.load_cohort, clean)
    assert problems.rows.tolist() == [0] and "wild_values={'lab': 'missing'}" in str(problems)
    assert np.isnan(sw.load_cohort(clean, wild_values="missing").covariates["lab"][0])
    assert sw.load_cohort(clean, wild_values={"LAB": "keep"}).covariates["lab"][0] == wild
    assert "lab" not in sw.load_cohort(clean, covariates=["score"]).covariates


def test_a_wild_value_is_found_on_a_row_that_only_hands_it_on(clean):
    opening = clean.drop_duplicates("id").assign(**{"t.stop": 0, "event": 0, "status": 0})
    opening.loc[0, "cost"] = 1e9
    table = pd.concat([opening, clean.assign(cost=np.nan)], ignore_index=True).drop(columns="t.start")
    assert refusal(sw.load_cohort, table, EVENTS, ["cost"]).rows.tolist() == [0]


def test_skewed_measurements_counts_and_rare_flags_are_not_wild():
    rng, n = np.random.default_rng(0), 1000
    columns = {f"lab{k}": rng.lognormal(0, 2, n) for k in range(200)}
    columns |= {f"flag{k}": rng.random(n) < 0.003 for k in range(20)}
    columns |= {f"count{k}": rng.negative_binomial(0.3, 0.2, n) for k in range(50)}
    outcomes = {
        "id": range(n),
        "t.start": 0,
        "t.stop": 1,
        "event": np.arange(n) % 9 == 0,
        "status": np.arange(n) % 3 == 0,
    }
    assert sw.load_cohort(pd.DataFrame(outcomes | columns), covariates=list(columns)).n_patients == n


@pytest.mark.parametrize("layout", [None, EVENTS])
def test_identical_rows_count_once(layout, clean, note):
    table = clean if layout is None else clean.drop(columns="t.start")
    cohort = sw.load_cohort(saved(pd.concat([table, table[:100]]).sample(frac=1, random_state=0)), layout)
    assert counts(cohort) == counts(sw.load_cohort(clean)) and len(note(cohort, "identical").rows) == 100


def test_identical_stays_and_patients_count_once():
    assert counts(load(pd.concat([stays(), stays()[:30]]), pd.concat([people(), people()]))) == RIGHT


def test_one_code_for_both_outcomes_is_asked_about(clean):
    coded = clean.assign(event=clean["event"] + 2 * clean["status"]).drop(columns="status")
    layout = sw.Intervals("id", "t.start", "t.stop", ("event", [1, 2]), ("event", [2]))
    assert "Code 2 of 'event' is given to both" in str(refusal(sw.load_cohort, coded, layout))
    assert sw.load_cohort(coded, layout, accept="shared_code").n_readmissions == (coded["event"] > 0).sum()


@pytest.mark.parametrize("mark", [99, 88, 7])
def test_a_mark_for_missing_spares_the_id_and_the_day_of_that_number(mark, rows_of):
    table = f"id,t.start,t.stop,event,status,x\n{mark},0,{mark},1,0,{mark}\n{mark},{mark},200,0,0,3\n5,0,300,0,1,4"
    cohort = sw.load_cohort(table.encode(), missing_marks=[mark])
    assert rows_of(cohort, mark) == [(0, mark, 1, 0, 1), (mark, 200, 0, 0, 1)]
    np.testing.assert_array_equal(cohort.covariates["x"], [np.nan, 3, 4])


def test_a_result_with_no_readmissions_or_no_survivors_is_asked_about(clean):
    assert "accept=['no_readmissions']" in str(refusal(load, stays().drop_duplicates(ID), people()))
    assert "accept=['no_survivors']" in str(refusal(load, stays(), people().fillna({DEATH: "2023-12-31"})))
    assert sw.load_cohort(clean.assign(event=0), accept="no_readmissions").n_readmissions == 0


def test_cleaning_that_removes_a_large_share_is_asked_about(clean):
    assert "of 60 patients" in str(refusal(load, stays(), people(), study_end="2022-05-01"))
    dead = clean["id"].isin(clean["id"][clean["status"] == 1][::3])
    lacking = clean.assign(cost=clean["cost"].mask(dead))
    problems = refusal(sw.load_cohort, lacking, missing="drop")
    assert f"{clean['status'][dead].sum()} of {clean['status'].sum()} deaths" in str(problems)
    assert problems.rows.tolist() == clean.index[dead].tolist() and "patients and" not in str(problems)
    broken = clean.assign(event=clean["event"].mask(dead))
    assert "a row has a problem" in str(refusal(sw.load_cohort, broken, bad_rows="exclude"))
    assert sw.load_cohort(broken, bad_rows="exclude", accept="losses").n_deaths == clean["status"][~dead].sum()


def unclosed(clean, layout):
    rows = clean[(clean["event"] == 1) | (clean["status"] == 1) | ~clean["id"].duplicated(keep=False)]
    return lambda **options: sw.load_cohort(rows, layout, ["score"], **options)


def deaths_in_hospital():
    return people().assign(**{DEATH: last_discharges().where(people()[DEATH].notna())})


@pytest.mark.parametrize(
    ("loader", "check", "said"),
    [
        (lambda clean: unclosed(clean, EVENTS), "ends_at_readmission", "records end at a stay"),
        (lambda clean: unclosed(clean, None), "ends_at_readmission", "records end at a stay"),
        (lambda _: lambda **options: load(stays(), **options), "no_deaths_at_home", "no deaths outside"),
        (
            lambda _: lambda **options: load(stays(), deaths_in_hospital(), **options),
            "no_deaths_at_home",
            "no deaths outside",
        ),
    ],
)
def test_incomplete_records_are_asked_about_and_the_answer_travels_with_the_model(loader, check, said, clean, tmp_path):
    assert [answer.value for answer in refusal(loader(clean)).answers] == [[check]]
    cohort = loader(clean)(accept=[check])
    sw.cv_stagewise(cohort, folds=2, frailty=False).save(tmp_path / "model.json")
    for estimate in (sw.load_model(tmp_path / "model.json"), sw.fit_unpenalized(cohort, frailty=False)):
        assert any(said in note for note in estimate.notes)


BAD = [",0,5,0,0", "A,0,10,1,0", "A,5,20,0,0", "A,20,,0,0", "B,0,4,0,1", "B,4,8,0,0", "C,9,3,0,0"]


def test_every_problem_is_listed_at_once(with_rows):
    listing = refusal(with_rows, *BAD).to_frame()
    assert listing["row"].tolist() == [2, 4, 5, 7, 8] and listing["patient"].fillna("").tolist() == ["", *"AABC"]
    assert all(
        said in text
        for said, text in zip(
            ["empty", "before row 3", "empty", "after death", "before it"], listing["problem"], strict=True
        )
    )


def test_problems_of_both_tables_are_listed_at_once():
    table, patients = stays(), people()
    table.loc[0, ID], table.loc[1, ID], table.loc[4, OUT] = None, "P999", "2021-01-01"
    patients.loc[5, DEATH] = "not known yet"
    listing = refusal(load, table, pd.concat([patients, patients[9:10].assign(Sex="X")])).to_frame()
    assert {("main", 2), ("main", 3), ("main", 6), ("patients", 7)} < set(
        zip(listing["table"], listing["row"], strict=True)
    )
    assert listing["problem"].str.contains("two different rows for this patient, 11 and 62").any()


def test_one_option_leaves_out_the_patients_with_bad_rows(with_rows):
    assert "To leave out 3 patients and 1 row with no id, give bad_rows='exclude'" in str(refusal(with_rows, *BAD))
    cohort = with_rows(*BAD, bad_rows="exclude")
    assert cohort.to_frame().equals(with_rows().to_frame())
    assert (cohort.flow.in_file, cohort.flow.excluded) == (123, (("a row has a problem", 3),))
