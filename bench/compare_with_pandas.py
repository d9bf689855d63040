"""The sums of `framescope compare --json`, in pandas: the benchmark's peer, and the tests' second opinion.

    compare_with_pandas.py BASE NEW [median|mean]

Each side is a CSV file, or a folder with one for each run. A frame's key is unique in its run.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

PERCENTILES = [25, 50, 75, 90, 95, 99]


def read_runs(path: Path) -> list[pd.DataFrame]:
    files = sorted(path.glob("*.csv")) if path.is_dir() else [path]
    return [pd.read_csv(file, index_col="frame") for file in files]


def fold(runs: list[pd.DataFrame], aggregate: str) -> pd.DataFrame:
    return runs[0] if len(runs) == 1 else pd.concat(runs).groupby(level=0).agg(aggregate)


def number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def stats(column: pd.Series) -> dict | None:
    described = column.describe(percentiles=[percent / 100 for percent in PERCENTILES])
    if described["count"] == 0:
        return None
    plain = {name: number(described[name]) for name in ["count", "mean", "std", "min", "max"]}
    return {**plain, "total": float(column.sum()), **{f"p{percent}": described[f"{percent}%"] for percent in PERCENTILES}}


def share(count: int, percent: int) -> int:
    return max(1, count * percent // 100)


def welch(base_runs: list[pd.DataFrame], new_runs: list[pd.DataFrame]) -> dict:
    from scipy.stats import ttest_ind

    times = pd.concat([run["elapsed"] for run in base_runs + new_runs], axis=1).dropna()
    logs = np.log(times.sum().to_numpy(dtype=float))
    interval = ttest_ind(logs[len(base_runs) :], logs[: len(base_runs)], equal_var=False).confidence_interval(0.98)
    return {"low": np.expm1(interval.low), "high": np.expm1(interval.high)}


def compare(base_path: str, new_path: str, aggregate: str = "median") -> dict:
    base_runs, new_runs = read_runs(Path(base_path)), read_runs(Path(new_path))
    base, new = fold(base_runs, aggregate).align(fold(new_runs, aggregate), join="inner")
    diff = new - base
    base, new = base.where(diff.notna()), new.where(diff.notna())
    ratio = new / base.where(base != 0)
    count = len(diff)
    by_diff = diff.sort_values("elapsed", ascending=False, kind="stable")
    ranked = {"time": new["elapsed"].sort_values(ascending=False), "diff": by_diff["elapsed"]}
    slowest = by_diff.index[: max(count // 100, 10)]
    sides = {"base": base, "new": new, "diff": diff, "ratio": ratio}
    total, gap = new["elapsed"].sum(), diff["elapsed"].sum()

    result = {
        "frames": count,
        "metrics": {name: {side: stats(frame[name]) for side, frame in sides.items()} for name in diff.columns},
        "slowest": pd.DataFrame({side: frame["elapsed"].loc[slowest] for side, frame in sides.items()})
        .assign(samplesAt100kHz=lambda rows: rows["new"] // 10_000)
        .reset_index()
        .to_dict("records"),
        "whatIf": [
            {
                "rankedBy": by,
                "slowestPercent": percent,
                "speedupPercent": speedup,
                "savedNs": amount * speedup / 100,
                "shareOfTotal": amount * speedup / 100 / total,
                "shareOfGap": amount * speedup / 100 / gap,
            }
            for by, column in ranked.items()
            for percent in [50, 25, 10, 5, 1]
            for amount in [column.iloc[: share(count, percent)].sum()]
            for speedup in [1, 5, 10, 20, 50]
        ],
        "correlations": [
            {"metric": name, "slowestPercent": percent, "r": number(rows["elapsed"].corr(rows[name]))}
            for name in diff.columns.drop("elapsed")
            for percent in [100, 20, 10, 5, 1]
            for rows in [by_diff.iloc[: share(count, percent)]]
        ],
    }
    if min(len(base_runs), len(new_runs)) > 1:
        result["change"] = welch(base_runs, new_runs)
        stds = {"base": fold(base_runs, "std").mean(), "new": fold(new_runs, "std").mean()}
        for name, metric in result["metrics"].items():
            metric["meanStd"] = {side: std[name] for side, std in stds.items()}
    return result


if __name__ == "__main__":
    print(json.dumps(compare(*sys.argv[1:]), indent=2))
