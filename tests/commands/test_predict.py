import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.cli import main
from swjm_core.cohort.samples import SAMPLES
from swjm_core.tables.export import to_csv
from swjm_core.ward.wording import template


@pytest.fixture
def patients(sample_fit):
    return sample_fit.cohort.baseline.iloc[:30].astype(object).rename_axis("patient id").reset_index()


@pytest.fixture
def predict(sample_model, tmp_path, capsys):
    """The JSON for a table, or else the message that refused it."""

    def predict(table, *flags, model=sample_model, form="--json"):
        (file := tmp_path / "list.csv").write_bytes(
            table if isinstance(table, bytes) else table.to_csv(index=False).encode()
        )
        status = main(["predict", str(model), str(file), *filter(None, [form]), *flags])
        out, error = capsys.readouterr()
        return error if status else json.loads(out) if form == "--json" else out

    return predict


def test_the_list_holds_the_models_risks_in_order(predict, patients, sample_fit):
    table = pd.DataFrame(predict(patients, "--at", "90", "--by", "death")["patients"]).set_index("patient")
    risks = sample_fit.predict(patients.set_index("patient id"), [90])
    assert list(table.index) == list(risks.death_risk[90].sort_values(ascending=False).index)
    assert list(table["rank"]) == list(range(1, 31))
    assert table["readmission_risk"].to_dict() == pytest.approx(risks.readmission_risk[90].to_dict(), abs=1e-10)
    for patient, drivers in table["death_drivers"].items():
        largest = risks.contributions["death"].loc[patient].nlargest(3)
        ratios = [float(ratio) for ratio in re.findall(r"×([\d.]+)", drivers)]
        assert ratios == pytest.approx(list(np.exp(largest[largest > 0.0488])), abs=0.005)
        assert not ratios or largest.index[0].split(" (")[0].lower() in drivers.split("; ")[0].lower()


def test_text_csv_and_json_agree(predict, patients):
    patients.loc[:, "patient id"] = [f"={number:04}" for number in range(30)]
    first, second = predict(patients, "--top", "2")["patients"]
    table = pd.read_csv(io.StringIO(predict(patients, form="--csv")))
    assert list(table["patient"][:2]) == [f"'{first['patient']}", f"'{second['patient']}"]
    assert table["death_risk"][0] == pytest.approx(first["death_risk"])
    text = predict(patients, form="")
    assert f"{first['readmission_risk']:.0%}" in next(line for line in text.splitlines() if first["patient"] in line)
    assert "within 1 year" in text
    assert "not been validated" in text


def test_one_row_with_gaps_is_read_as_it_is_in_a_batch(predict, patients):
    patients.loc[0, ["Age (years)", "NYHA class", "COPD", "Albumin (g/L)", "patient id"]] = 130, None, None, None, "007"
    (alone,) = predict(patients[:1])["patients"]
    assert alone | {"rank": 0} == next(row for row in predict(patients)["patients"] if row["row"] == 2) | {"rank": 0}
    assert (alone["patient"], alone["outside_range"]) == ("007", "Age (years)")
    assert alone["unknown"] == "NYHA class; Albumin (g/L); COPD"


def test_repeated_rows_count_once_unless_they_differ(predict, patients):
    result = predict(pd.concat([patients[:3], patients[:1], patients[1:2].assign(**{"Age (years)": 40})]))
    assert sorted(row["row"] for row in result["patients"]) == [2, 3, 4, 6]
    assert "their rows differ: 1 patient." in " ".join(result["notes"])


def test_the_template_is_a_valid_list(predict, sample_fit):
    (row,) = predict(to_csv(template(sample_fit.estimate)))["patients"]
    assert (row["patient"], row["unknown"], row["outside_range"]) == ("example", "", "")


def test_bad_input_names_its_place(predict, patients):
    assert "none of the model's variables" in predict(patients[["patient id"]])
    assert "The time must be above 0 and at most 14" in predict(patients, "--at", "1450")
    assert "not a saved model" in predict(patients, model=SAMPLES["bladder1"].path)
    assert "no column 'SBP'" in predict(patients, "--column", "Systolic pressure (mmHg)", "SBP")
    assert "does not use 'Shoe size'" in predict(patients, "--value", "Shoe size", "big", "44")
    assert "Give one of II, III, IV" in predict(patients, "--value", "NYHA class", "I", "V")
    assert "not fitted to dated stays" in predict(patients, "--as-of", "2024-12-31")
    assert "number of calls" in predict(patients, "--calls", "0")


def test_flags_map_columns_and_values_and_carry_others(predict, patients):
    clean = predict(patients)["patients"]
    odd = patients.rename(columns={"Systolic pressure (mmHg)": "SBP"}).assign(Consultant="=Dr A", Bed=range(30))
    odd["NYHA class"] = odd["NYHA class"].replace("IV", "severe")
    assert "for want of a column: Systolic pressure" in " ".join(predict(odd)["notes"])
    flags = "--column", "Systolic pressure (mmHg)", "SBP", "--value", "nyha class", "Severe", "IV"
    flags += "--carry", "consultant"
    assert predict(odd, *flags)["patients"] == [row | {"Consultant": "=Dr A"} for row in clean]
    assert "'=Dr A" in predict(odd, *flags, form="--csv")
    assert "Bed" in predict(odd)["patients"][0]
    assert "Bed" not in predict(odd, "--carry", "none")["patients"][0]


def test_calls_mark_the_cut_and_look_30_days_ahead(predict, patients):
    result = predict(patients, "--calls", "4")
    assert (result["time"], [row["call"] for row in result["patients"]]) == (30, [True] * 4 + [False] * 26)
    lines = predict(patients, "--calls", "4", form="").splitlines()
    assert lines[lines.index("--- Phone those above this line ---") + 1].startswith("5 ")


def test_an_export_gives_one_list_as_a_zip_a_folder_or_separate_files(hospital_model, hospital_tables, capsys):
    def listed(*arguments):
        assert main(["predict", str(hospital_model), *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)["patients"]

    stays, patients, codes, results = (
        hospital_tables / f"{name}.csv" for name in ("stays", "patients", "diagnoses", "lab_results")
    )
    apart = listed(stays, "--patients", patients, "--codes", codes, "--measurements", results, "--as-of", "2024-12-31")
    assert apart == listed(hospital_tables) == listed(SAMPLES["four_hospitals"].path)
    assert {"name", "phone", "ward", "bed", "LACE"} <= set(apart[0])
    assert main(["predict", str(hospital_model), str(stays), "--patients", str(patients)]) == 2
    assert "table of codes" in capsys.readouterr().err


def test_a_saved_scale_change_model_lists_those_beyond_follow_up_first(predict, tmp_path, capsys):
    sw.generate_data(n=300, model="jscm", seed=1).data.to_csv(cohort := tmp_path / "cohort.csv", index=False)
    model = tmp_path / "model.json"
    assert main(["fit", str(cohort), "--model", "jscm", "--save", str(model)]) == 0
    capsys.readouterr()
    estimate = sw.load_model(model)
    result = predict(pd.DataFrame([0 * estimate.alpha, 30 * estimate.alpha]), model=model)
    assert [(row["row"], row["rank"]) for row in result["patients"]] == [(3, None), (2, 1)]
    assert result["time_unit"] is None


def test_saving_never_overwrites_the_cohort(tmp_path, capsys):
    (cohort := tmp_path / "cohort.csv").write_bytes(content := Path(SAMPLES["bladder1"].path).read_bytes())
    assert main(["fit", str(cohort), "--save", str(cohort)]) == 2
    assert "would destroy" in capsys.readouterr().err
    assert cohort.read_bytes() == content


def test_the_dashboard_does_not_start_on_a_damaged_model(sample_model, tmp_path, capsys):
    (model := tmp_path / "model.json").write_bytes(sample_model.read_bytes()[:1000])
    assert main(["--no-browser", "--model", str(model)]) == 2
    assert "damaged or cut short" in capsys.readouterr().err
