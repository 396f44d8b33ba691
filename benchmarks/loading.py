"""Seconds to load a checked cohort from CSV. Ten times the rows should take about ten times as long."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import swjm_core as sw
from benchmarks.timing import best_time

MEASUREMENTS = 13  # which makes 20 columns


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


def files(rows: int) -> Iterator[tuple[str, pd.DataFrame, Any]]:
    intervals = extract(rows, MEASUREMENTS)
    yield "Intervals", intervals, None
    yield "Intervals, shuffled", intervals.sample(frac=1, random_state=0), None
    dates = {"death_date": "death_date", "birth_date": "birth_date", "study_end": "2024-12-31"}
    layout = sw.Admissions("id", "admitted", "discharged", planned=("type", ["Elective"]), **dates)
    yield "Admissions", full_record(intervals), layout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    for rows in parser.parse_args().rows:
        for title, table, layout in files(rows):
            with tempfile.TemporaryDirectory() as folder:
                table.to_csv(path := Path(folder) / "extract.csv", index=False)
                seconds[f"{rows:,} rows"][title] = best_time(partial(sw.load_cohort, path, layout), budget=6)
    print(pd.DataFrame(seconds).round(2))


if __name__ == "__main__":
    main()
