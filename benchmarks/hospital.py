"""From a hospital's CSV files to a cohort, beside a plain pandas script of the same joins.

100,000 patients, 20 million results and 3 million codes: about 1 GB, written to a temporary folder. Each side runs in a
process of its own, so that its peak memory can be read. `--share 0.1` is a tenth of the size.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

PATIENTS, RESULTS, CODES, TESTS = 100_000, 20_000_000, 3_000_000, 30
START, END, DAY = np.datetime64("2020-01-01T00:00:00"), "2024-12-31", 86_400
DIAGNOSES = [
    f"{letter}{number:02}.{last}" for letter in "CEFGIJKMN" for number in range(0, 90, 3) for last in (0, 1, 9)
]


def write_export(folder: Path, share: float) -> None:
    rng, patients = np.random.default_rng(1), int(PATIENTS * share)

    def write(name: str, **columns: object) -> None:
        csv.write_csv(pa.table(columns), folder / f"{name}.csv", csv.WriteOptions(quoting_style="none"))

    def at(days: np.ndarray) -> np.ndarray:
        return START + (days * DAY // 60 * 60).astype("m8[s]")

    patient = np.repeat(np.arange(patients), 1 + rng.poisson(1.5, patients))
    length = rng.uniform(1, 10, len(patient))
    discharged = pd.Series(length + 3 + rng.exponential(120, len(patient))).groupby(patient).cumsum().to_numpy()
    last = pd.Series(discharged).groupby(patient).max().to_numpy()
    ids, stay_ids = 1_000_000 + np.arange(patients), 5_000_000 + np.arange(len(patient))
    write(
        "stays", patient_id=ids[patient], stay_id=stay_ids, admitted=at(discharged - length), discharged=at(discharged)
    )
    died = pa.array(at(last + rng.uniform(2, 300, patients)).astype("M8[D]"), mask=rng.random(patients) > 0.2)
    write(
        "patients",
        patient_id=ids,
        birth_date=at(-365.25 * rng.uniform(20, 90, patients)).astype("M8[D]"),
        death_date=died,
    )
    stay, shares = rng.integers(len(patient), size=int(CODES * share)), 1 / np.arange(5, len(DIAGNOSES) + 5)
    code = pa.array(rng.permutation(DIAGNOSES)).take(rng.choice(len(DIAGNOSES), len(stay), p=shares / shares.sum()))
    write("diagnoses", patient_id=ids[patient[stay]], stay_id=stay_ids[stay], icd10=code)
    stay = rng.integers(len(patient), size=int(RESULTS * share))
    test = rng.integers(TESTS, size=len(stay))
    write(
        "labs",
        patient_id=ids[patient[stay]],
        taken=at(discharged[stay] - length[stay] * rng.uniform(-0.2, 1, len(stay))),
        test=pa.array([f"test {number}" for number in range(TESTS)]).take(test),
        value=rng.normal(100, 10, len(stay)).round(1),
        unit=pa.array(["mmol/L", "g/L"]).take(test % 2),
    )


def with_swjm(folder: Path) -> pd.DataFrame:
    import swjm_core as sw

    return sw.load_cohort(folder, study_end=END).baseline


def with_pandas(folder: Path) -> pd.DataFrame:
    """The joins alone: last results, indices, 50 groups of codes and earlier stays. No checks, and no follow-up."""
    from pycomorb import comorbidity

    stays = pd.read_csv(folder / "stays.csv", parse_dates=["admitted", "discharged"])
    stays = stays.merge(pd.read_csv(folder / "patients.csv", parse_dates=["birth_date", "death_date"]), on="patient_id")
    stays = stays.sort_values("discharged", ignore_index=True)
    labs = pd.read_csv(folder / "labs.csv", parse_dates=["taken"]).sort_values("taken")
    for test, own in labs.groupby("test"):
        last = pd.merge_asof(
            stays[["patient_id", "discharged"]], own, left_on="discharged", right_on="taken", by="patient_id"
        )
        stays[test] = last["value"]
    codes = pd.read_csv(folder / "diagnoses.csv").merge(stays[["stay_id", "discharged"]], on="stay_id")
    so_far = stays[["patient_id", "stay_id", "discharged"]].merge(codes, on="patient_id", suffixes=("", "_coded"))
    so_far = so_far.loc[so_far["discharged_coded"] <= so_far["discharged"], ["stay_id", "icd10"]].assign(age=0)
    for index in ("charlson", "elixhauser"):
        scores = comorbidity(index, so_far, id_col="stay_id", code_col="icd10", return_categories=True)
        stays = stays.join(scores.set_index("stay_id").add_prefix(f"{index} "), on="stay_id")
    pairs = stays[["patient_id", "stay_id", "admitted"]].merge(stays[["patient_id", "discharged"]], on="patient_id")
    recent = (pairs["admitted"] - pairs["discharged"]).dt.days.between(0, 365).groupby(pairs["stay_id"]).sum()
    stays = stays.join(recent.rename("stays in the past year"), on="stay_id")
    codes["group"] = codes["icd10"].str[:3]
    codes = codes[codes["group"].isin(codes["group"].value_counts().index[:50])]
    first = codes.groupby(["patient_id", "group"])["discharged"].min().unstack().reindex(stays["patient_id"])
    stays = pd.concat([stays, first.reset_index(drop=True).le(stays["discharged"], axis=0)], axis=1)
    return stays.drop_duplicates("patient_id").set_index("patient_id")


def measure(side: str, folder: Path) -> None:
    start = time.perf_counter()
    first_discharges = {"swjm": with_swjm, "pandas": with_pandas}[side](folder)
    seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    first_discharges.filter(regex="^test ").to_parquet(folder.parent / f"{side}.parquet")
    gigabytes = used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"{side:7}{seconds:6.1f} s, {used.ru_utime + used.ru_stime:5.1f} s of CPU, {gigabytes:.1f} GB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1.0)
    parser.add_argument("--step", nargs=2, metavar=("write|swjm|pandas", "FOLDER"), help="one step, in this process")
    args = parser.parse_args()
    if args.step:
        step, folder = args.step[0], Path(args.step[1])
        return write_export(folder, args.share) if step == "write" else measure(step, folder)
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary) / "export").mkdir()
        for step in ("write", "swjm", "pandas"):
            subprocess.run(
                [sys.executable, "-m", "benchmarks.hospital", f"--share={args.share}", "--step", step, folder],
                check=True,
            )
        ours, theirs = (pd.read_parquet(folder.parent / f"{side}.parquet") for side in ("swjm", "pandas"))
        same = np.isclose(ours, theirs.loc[ours.index, ours.columns], equal_nan=True)
        print(f"{same.mean():.3%} of {same.size:,} last results agree. The others have two values at one minute.")


if __name__ == "__main__":
    main()
