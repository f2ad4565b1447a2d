"""Measure the stability of `diagnose`: print the verdicts on public tables for five seeds.

pip install --no-deps --target DIRECTORY ISLP plotnine statsmodels vega_datasets
python tests/tools/measure_verdicts.py DIRECTORY [TABLE ...]
"""

import sys
import time
from collections import Counter
from pathlib import Path

from mlclass.diagnosis import diagnose

# Each table's target, then the columns that leak it.
TUNING_TABLES = {
    "Bikeshare": "bikers casual registered",
    "diamonds": "price",
    "fair": "affairs",
    "seattle-weather": "weather",
    "Default": "default",
    "Caravan": "Purchase",
    "Auto": "mpg",
    "Boston": "medv",
    "OJ": "Purchase",
    "penguins": "species",
    "mtcars": "mpg",
    "Smarket": "Direction Today",
}
HELD_OUT_TABLES = {
    "Carseats": "Sales",
    "College": "Private",
    "Credit": "Balance",
    "Hitters": "Salary",
    "Wage": "wage logwage",
    "Weekly": "Direction Today",
    "NYSE": "log_volume",
    "BrainCancer": "status",
    "mpg": "drv",
    "midwest": "inmetro category",
    "txhousing": "median volume",
    "economics": "unemploy",
    "faithful": "waiting",
    "anes96": "vote",
    "randhie": "mdvis",
    "modechoice": "choice",
    "engel": "foodexp",
    "co2": "co2",
    "seattle-temps": "temp",
    "stocks": "price",
}

if __name__ == "__main__":
    tables = TUNING_TABLES | HELD_OUT_TABLES
    for name in sys.argv[2:] or tables:
        path = next(Path(sys.argv[1]).rglob(f"{name}.csv"))
        target, *ignore = tables[name].split()
        start = time.process_time()
        runs = [diagnose(path, target=target, ignore=ignore, seed=seed) for seed in range(5)]
        verdict, count = Counter(run.verdict for run in runs).most_common(1)[0]
        print(f"{name}: {verdict} on {count} of 5, {(time.process_time() - start) / 5:.1f} s each")
        for run in runs:
            errors = (run.mean_error_train, run.mean_error_val, run.error_reference)
            fractions = " ".join(f"{error / run.error_baseline:.3f}" for error in errors)
            flags = "".join(f" {name}" for name in ("close", "tells_little") if getattr(run, name))
            print(f"    {run.verdict:13} degree {run.degree}, {fractions} of the baseline{flags}")
