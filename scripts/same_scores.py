"""Exit with an error unless two scores.csv files are equal, timings aside."""

import sys

import pandas as pd

first, second = (pd.read_csv(path).drop(columns="seconds") for path in sys.argv[1:])
pd.testing.assert_frame_equal(first, second, check_exact=True)
print(f"All {len(first)} score rows are equal.")
