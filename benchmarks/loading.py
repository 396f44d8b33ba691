"""Loading a checked cohort against pandas.read_csv alone, on the same file. The target is at most 3 times as long."""

import argparse
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--columns", type=int, nargs="+", default=[20, 100])
    args = parser.parse_args()
    print("| File | Rows | Columns | read_csv (s) | load_cohort (s) | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for columns, rows in product(args.columns, args.rows):
        frame = extract(rows, columns - 7)
        cases = [
            ("Intervals", frame, None),
            ("Intervals, shuffled", frame.sample(frac=1, random_state=0), None),
            ("Admissions", stays(frame), sw.Admissions("id", "admitted", "discharged", window=3650)),
        ]
        for title, table, layout in cases:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "extract.csv"
                csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)
                theirs = best_time(partial(pd.read_csv, path), budget=5)
                ours = best_time(partial(sw.load_cohort, path, layout), budget=5)
            print(f"| {title} | {len(table):,} | {table.shape[1]} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
