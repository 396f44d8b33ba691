"""However the tables arrive, they give the same cohort."""

import json
import shutil

import pandas as pd
import pytest
from exports import END, at_discharges, load, random_export, saved
from extracts import by_flags

import swjm_core as sw
from swjm_core.cohort.hospital import database, export

EXPORT = random_export(3)


@pytest.fixture(scope="module")
def expected():
    return load(EXPORT)


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """A large table is streamed. These tiny ones are then taken for large, and come in many batches."""
    if request.param == "large":
        monkeypatch.setattr(export, "LARGE", 0)
        monkeypatch.setattr(database, "BATCH", 100)


def assert_same(cohort, expected):
    pd.testing.assert_frame_equal(at_discharges(cohort), at_discharges(expected), check_like=True)


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".parquet"])
@pytest.mark.parametrize("packing", ["folder", "zip"])
def test_files(tmp_path, expected, any_size, suffix, packing):
    folder = saved(EXPORT, tmp_path / "o'brien [1]; --", suffix)
    (folder / "README.txt").write_text("Exported on Monday.")
    before = set(tmp_path.rglob("*"))
    assert_same(
        load(folder if packing == "folder" else shutil.make_archive(folder, "zip", tmp_path, folder.name)), expected
    )
    assert {path.suffix for path in set(tmp_path.rglob("*")) - before} <= {".zip"}


def test_a_workbook_a_list_and_tables_given_apart(tmp_path, expected):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for number, table in enumerate(reversed(EXPORT.values())):
            table.to_excel(book, sheet_name=f"Sheet{number}", index=False)
    assert_same(load(tmp_path / "book.xlsx"), expected)
    assert_same(load(list(saved(EXPORT, tmp_path / "files").iterdir())), expected)
    stays, patients, codes, labs = EXPORT.values()
    assert_same(load(stays, patients=patients, codes=codes, measurements=labs.sample(frac=1, random_state=1)), expected)


def test_european_files_with_ids_in_another_case(tmp_path, expected, any_size):
    loose = EXPORT | {"labs": EXPORT["labs"].assign(patient_id=EXPORT["labs"]["patient_id"].str.lower() + " ")}
    assert_same(load(saved(loose, tmp_path, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S")), expected)


def test_times_in_another_zone_go_onto_the_stays_clock(tmp_path, expected, any_size):
    def zoned(table, zone):
        dates = table.select_dtypes("datetime").columns
        return table.assign(**{name: table[name].dt.tz_localize("+02:00").dt.tz_convert(zone) for name in dates})

    tables = EXPORT | {"stays": zoned(EXPORT["stays"], "+02:00"), "labs": zoned(EXPORT["labs"], "-09:00")}
    assert_same(load(saved(tables, tmp_path)), expected)


def test_names_and_cells_are_never_sql(tmp_path, expected, any_size):
    odd = "x\"'); DROP TABLE cells; --"
    labs = EXPORT["labs"].replace({"test": {"urea": odd}}).rename(columns={"value": odd})
    cohort = load(
        saved(EXPORT | {"labs": labs}, tmp_path),
        tables={"measurements": "labs"},
        columns={"measurements": {"value": odd}},
    )
    assert cohort.covariates[odd].equals(expected.covariates["urea"])


def test_the_database_can_neither_fetch_nor_spill():
    settings = "SELECT name, value FROM duckdb_settings()"
    table = export.raw_table(EXPORT["labs"], export.Reading())
    found = {
        row["name"]: row["value"]
        for batch in database.query(table, {"id": "patient_id"}, settings)
        for row in batch.to_pylist()
    }
    off = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    assert [found[name] for name in (*off, "temp_directory")] == ["false", "false", "false", ""]


def test_a_damaged_large_table_is_refused_without_quoting_it(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "LARGE", 0)
    monkeypatch.setattr(export, "HEAD_BYTES", 20_000)
    with (saved(EXPORT, tmp_path) / "labs.csv").open("a") as file:
        file.write("P001,Secret,1,2,3,4,5\n")
    with pytest.raises(sw.InputError, match="'labs' could not be read to its end") as refusal:
        load(tmp_path)
    assert "Secret" not in str(refusal.value)


def test_progress_rises_and_can_be_cancelled(any_size):
    seen = []
    load(EXPORT, monitor=sw.Monitor(lambda monitor: seen.append(monitor.fraction)))
    assert len(set(seen)) >= 4 and seen[-1] > 0.9
    with pytest.raises(sw.Cancelled):
        load(EXPORT, monitor=sw.Monitor(lambda monitor: monitor.fraction and monitor.cancel()))


def test_columns_that_cannot_be_told_are_asked_for():
    with pytest.raises(sw.InputError, match=r"no column is plainly the result \(value\)(.|\n)*columns="):
        load(EXPORT["stays"], measurements=EXPORT["labs"].rename(columns={"value": "x"}))


def test_the_recipe_is_plain_data_that_names_no_patient_and_makes_the_cohort_again(tmp_path):
    cohort = load(EXPORT, index_codes="I50", where={"urgency": "Emergency"}, code_lists={"lungs": ["J"]})
    text = json.dumps(cohort.recipe.to_dict())
    recipe = sw.Recipe.from_dict(json.loads(text))
    assert recipe == cohort.recipe and "P0" not in text
    analysis = sw.load_analysis(sw.Analysis(recipe.layout, None, recipe.options, recipe=recipe).to_json().encode())
    assert_same(analysis.cohort(EXPORT), cohort)
    script = analysis.to_python(str(saved(EXPORT, tmp_path / "export"))).split("fit =")[0]
    exec(script, names := {})
    assert_same(names["cohort"], cohort)
    analysis.save(tmp_path / "analysis.json")
    assert_same(by_flags(tmp_path / "export", "--settings", tmp_path / "analysis.json"), cohort)
    with pytest.raises(sw.InputError, match="made with a table of codes"):
        analysis.cohort({name: table for name, table in EXPORT.items() if name != "codes"})


def test_flags_give_the_cohort_of_the_keywords(tmp_path):
    folder = saved(EXPORT, tmp_path / "export")
    rules = {"where": {"urgency": "Emergency", "sodium": {"min": 90, "below": 110}}, "index_codes": ["I", "J44"]}
    cohort = load(EXPORT, min_age=18, code_lists={"lungs": ["J"]}, lookback=300, **rules)
    flags = "--index-codes I,J44 --min-age 18 --where urgency=Emergency --where sodium>=90 --where sodium<110 "
    flags += f"--code-list lungs=J --lookback 300 --study-end {END} --accept no_deaths_at_home --wild-values keep"
    files = [
        f"--{part}={folder / name}.csv" for part, name in (("patients",) * 2, ("codes",) * 2, ("measurements", "labs"))
    ]
    assert_same(by_flags(folder / "stays.csv", *files, *flags.split()), cohort)
