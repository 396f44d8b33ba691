"""Loading a checked cohort against pandas.read_csv alone, on the same file. The target is at most 3 times as long."""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import swjm_core as sw
from benchmarks.timing import best_time


def extract(rows: int, numbers: int) -> pd.DataFrame:
    """Intervals as a hospital would export them: text ids, rounded measurements with gaps, and categories."""
    rng = np.random.default_rng(0)
    data = sw.generate_data(n=rows // 2, seed=0).data.iloc[:rows, :5]
    data[["t.start", "t.stop"]] = np.ceil(data[["t.start", "t.stop"]] * 365).astype(int)
    data["id"] = "P" + data["id"].astype("str")
    size = len(data)
    more = {
        f"lab{j}": np.where(rng.random(size) < 0.02, np.nan, rng.normal(99, 9, size).round(1)) for j in range(numbers)
    }
    more |= {"ward": rng.choice(["North", "South", "West"], size), "smoker": rng.choice(["yes", "no"], size)}
    return pd.concat([data, pd.DataFrame(more)], axis=1)


def stays(intervals: pd.DataFrame) -> pd.DataFrame:
    """The same rows as dated stays."""
    admitted = pd.Timestamp("2015-01-01") + pd.to_timedelta(intervals["t.start"], unit="D")
    dates = {"admitted": admitted.dt.date, "discharged": (admitted + pd.Timedelta(days=3)).dt.date}
    return intervals.drop(columns=["t.start", "t.stop", "event", "status"]).assign(**dates)


def full_record(intervals: pd.DataFrame) -> pd.DataFrame:
    """Stays as a record system lists them: in date order, with times of day, a type, and dates of birth and death."""
    rng, who = np.random.default_rng(0), pd.factorize(intervals["id"])[0]
    size, patients = len(who), who.max() + 1

    def after(date: str, days: Any) -> pd.Series:
        return pd.Series(pd.Timestamp(date) + pd.to_timedelta(days, unit="D"), intervals.index).dt.as_unit("s")

    entry, start = rng.uniform(0, 1500, patients)[who], intervals["t.start"].to_numpy()
    death = intervals["t.stop"].where(intervals["status"] == 1).groupby(who).transform("max").to_numpy()
    parts = {
        "admitted": after("2015-01-01", entry + start),
        "discharged": after("2015-01-01", entry + start + rng.gamma(2, 2.5, size)),
        "death_date": after("2015-01-01", entry + death).dt.date,
        "birth_date": after("1930-01-01", rng.uniform(0, 20_000, patients)[who]).dt.date,
        "type": rng.choice(["Emergency", "Urgent", "Elective"], size),
    }
    replaced = ["t.start", "t.stop", "event", "status", "smoker"]
    return intervals.drop(columns=replaced).assign(**parts).sort_values("admitted")


def coded(intervals: pd.DataFrame) -> pd.DataFrame:
    """The measurements replaced in turn by 0/1 flags, Y/N flags, grades in words, and whole numbers."""
    rng = np.random.default_rng(0)
    kinds = cycle([[0, 1], ["N", "Y"], ["none", "mild", "moderate", "severe"], range(200)])
    return intervals.assign(**{name: rng.choice(next(kinds), len(intervals)) for name in intervals.filter(like="lab")})


def files(rows: int, columns: int) -> Iterator[tuple[str, pd.DataFrame, Any]]:
    frame, dated = extract(rows, columns - 7), partial(sw.Admissions, "id", "admitted", "discharged")
    simulated = sw.generate_data(n=rows // 2, p=max(columns - 5, 10), seed=0).data
    yield "Simulated, all digits", simulated.iloc[:rows, :columns], None
    del simulated
    yield "Intervals", frame, None
    yield "Intervals, shuffled", frame.sample(frac=1, random_state=0), None
    yield "Intervals, flags and categories", coded(frame), None
    events = frame.assign(status=np.where(frame["status"], 2, frame["event"])).drop(columns=["t.start", "event"])
    yield "Events", events, sw.Events("id", "t.stop", ("status", (1,)), ("status", (2,)))
    yield "Admissions", stays(frame), dated(window=3650)
    more = {"death_date": "death_date", "birth_date": "birth_date", "planned": ("type", ("Elective",))}
    record, layout = full_record(frame), dated(study_end="2024-12-31", **more)
    yield "Admissions, full record", record, layout
    times = {name: record[name].dt.strftime("%d/%m/%Y %H:%M") for name in ("admitted", "discharged")}
    yield "Full record, day-first times", record.assign(**times), layout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--columns", type=int, nargs="+", default=[10, 20, 100])
    args = parser.parse_args()
    print("| File | Rows | Columns | read_csv (s) | load_cohort (s) | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for columns, rows in product(args.columns, args.rows):
        for title, table, layout in files(rows, columns):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "extract.csv"
                csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)
                works = partial(pd.read_csv, path), partial(sw.load_cohort, path, layout)
                theirs, ours = np.min([[best_time(work, budget=4) for work in works] for _ in range(3)], axis=0)
            print(f"| {title} | {len(table):,} | {table.shape[1]} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
