"""Typing, filling, pooling and screening of covariates."""

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.terms.encoding import encoding_of


def test_a_few_cells_of_text_do_not_make_numbers_a_category(clean, note):
    clean["cost"] = clean["cost"].astype("str")
    clean.loc[0, "cost"], clean.loc[clean["id"] == "P007", "cost"] = "<5", "see notes"
    cohort = sw.load_cohort(clean)
    assert cohort.covariates["cost"][0] == 5 and np.isnan(cohort.baseline["cost"]["P007"])
    assert note(cohort, "'<5'").rows.tolist() == [0]
    assert note(cohort, "'see notes'").review


def test_a_short_scale_with_bands_is_a_category_and_says_so(clean, note):
    clean["index"] = np.array(["0"] * 9 + ["1-2"] + ["3"] * 2)[np.arange(len(clean)) % 12]
    cohort = sw.load_cohort(clean)
    assert encoding_of(cohort)["index"].levels == ("0", "1-2", "3") and note(cohort, "mixes numbers and text")


def test_values_are_carried_forward_never_backward(note):
    table = (
        b"id,t.start,t.stop,event,status,x,w\nA,5,9,1,0,3,N\nA,0,5,1,0,,\nA,9,12,0,0,,\nB,0,4,0,1,,S\nC,0,4,0,0,8,S\n"
    )
    cohort = sw.load_cohort(table + b"D,0,6,0,0,10,N")
    np.testing.assert_array_equal(cohort.covariates["x"], [np.nan, 3, 3, np.nan, 8, 10])
    assert cohort.covariates["w"].tolist() == ["missing", "N", "N", "S", "S", "N"]
    assert encoding_of(cohort).encode(cohort.covariates)[:, 0].tolist() == [9, 3, 3, 9, 8, 10]
    assert note(cohort, "'x' is empty").rows.tolist() == [4]
    dropped = sw.load_cohort(table, covariates=["x"], missing="drop")
    assert (list(dropped.ids), dropped.flow.excluded) == (["C"], (("a covariate is missing", 2),))


@pytest.mark.parametrize("code", [999, -99])
def test_a_far_away_code_is_missing(code, clean, note):
    clean.loc[0, "score"] = code
    cohort = sw.load_cohort(clean)
    assert np.isnan(cohort.covariates["score"][0]) and note(cohort, "far from").rows.tolist() == [0]


def test_rare_levels_are_pooled_and_still_recognised(clean, note):
    clean.loc[clean["id"] == "P001", "ward"], clean.loc[clean["id"] == "P002", "ward"] = "Eye", "Ear"
    cohort = sw.load_cohort(clean, references={"ward": "west"})
    ward = encoding_of(cohort).only(["ward"])
    assert ward.terms == ["ward=Nörd", "ward=South wing", "ward=other"] and note(cohort, "'Ear', 'Eye'")
    assert ward.encode(pd.DataFrame({"ward": ["Eye", "south wing "]})).tolist() == [[0, 0, 1], [0, 1, 0]]
    with pytest.raises(sw.InputError, match="'ward' has the value 'X'"):
        ward.encode(pd.DataFrame({"ward": ["X"]}))
    assert "ward=Eye" in encoding_of(sw.load_cohort(clean, rare_level=0)).terms


def test_numbers_can_be_declared_categorical(clean):
    clean["class"] = np.array([2, 10, 1])[np.arange(len(clean)) % 3]
    encoding = encoding_of(sw.load_cohort(clean, categorical=["class"])).only(["class"])
    assert encoding.terms == ["class=2", "class=10"]
    assert encoding.encode(pd.DataFrame({"class": [10.0, 1.0]})).tolist() == [[0, 1], [0, 0]]


def test_a_list_of_one_patient_is_typed_as_the_model_knows_it(clean):
    clean["ward"] = clean["ward"].map({"Nörd": "N", "South wing": "S", "West": "W"})
    encoding = encoding_of(sw.load_cohort(clean))
    frame = sw.read_table(b"WARD;smoker;cost;score\nn;Y;1.200,5;").covariates_for(encoding)
    assert encoding.encode(frame).tolist() == [[encoding["score"].typical, 1200.5, 1, 0, 0]]
    with pytest.raises(sw.InputError, match="Row 2: 'cost' must be a number, not 'high'"):
        sw.read_table(b"ward,smoker,cost,score\nS,no,high,1").covariates_for(encoding)


LEAKS = {
    "numbers each patient's rows": lambda f: f.groupby("id").cumcount() + 1 + (f["id"] < "P010"),
    "numbers the rows": lambda f: np.random.default_rng(0).permutation(len(f)) + 100,
    "length of the interval": lambda f: ((f["t.stop"] - f["t.start"]) / 30.44).round(1),
    "length of follow-up": lambda f: f.groupby("id")["t.stop"].transform("max"),
    "total of readmissions": lambda f: f.groupby("id")["event"].transform("sum"),
    "who dies": lambda f: f.groupby("id")["status"].transform("max").map({0: "home", 1: "gone"}),
    "rows end in readmission": lambda f: f["cost"].where(f["event"] == 1),
    "dates": lambda f: "2021-03-" + (f["t.stop"] % 18 + 10).astype("str"),
    "different values": lambda f: "Ann " + f["id"],
    "only one value": lambda f: 7,
    "duplicates 'cost'": lambda f: f["cost"] * 365.25 - 70,
    "duplicates 'ward'": lambda f: f["ward"].str[:2],
}


@pytest.mark.parametrize("reason", LEAKS)
def test_leaks_and_identifiers_start_off_whatever_their_name(reason, clean, assert_same, note):
    clean["v"] = LEAKS[reason](clean)
    assert_same(cohort := sw.load_cohort(clean))
    assert reason in note(cohort, "'v' is switched off")


def test_names_switch_off_outcomes_and_ids_but_not_history(clean):
    names = [
        "hadm_id",
        "Readmitted30d",
        "VisitDate",
        "prior_readmissions",
        "family history of death",
        "lipid",
        "age in days",
    ]
    clean[names] = np.random.default_rng(0).integers(15_000, 30_000, (len(clean), len(names)))
    assert list(sw.load_cohort(clean).covariates)[4:] == names[3:]
    assert list(sw.load_cohort(clean, covariates=["HADM_ID"]).covariates) == ["hadm_id"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": ["agee"]}, "'agee' is not in the table"),
        ({"covariates": ["event"]}, "part in the layout"),
        ({"references": {"ward": "East"}}, "not a level"),
        ({"references": {"cost": "1"}}, "numeric"),
        ({"missing": "mean"}, "fill, drop"),
        ({"sheets": "a"}, "no option 'sheets'"),
    ],
)
def test_wrong_choices_are_named(options, message, clean):
    with pytest.raises(sw.InputError, match=message):
        sw.load_cohort(clean, **options)


def test_covariates_given_only_on_a_row_at_time_0_are_used():
    table = b"id,t,s,age,sex\nA,0,0,70,F\nA,5,1,,\nA,9,0,,\nB,0,0,60,M\nB,4,2,,"
    cohort = sw.load_cohort(table, sw.Events("id", "t", ("s", 1), ("s", 2)))
    assert cohort.covariates.to_numpy().tolist() == [[70, "F"], [70, "F"], [60, "M"]]


def test_two_terms_never_share_a_name(clean):
    with pytest.raises(sw.InputError, match="'ward=West' has the name of a level"):
        sw.load_cohort(clean.rename(columns={"cost": "ward=West"}))
