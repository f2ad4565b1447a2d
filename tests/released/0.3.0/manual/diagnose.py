import numpy as np
import pandas as pd

from mlclass.diagnosis import diagnose

x, y = np.random.default_rng(0).normal(size=(2, 300))
points = pd.DataFrame({"x": x, "y": y, "where": np.where(x**2 + y**2 < 1, "inside", "outside")})

assert diagnose(points, degree=1).verdict == "high-bias"
result = diagnose(points)  # or a path, a 2-D array, or (X, y)
assert (result.verdict, result.degree) == ("good-fit", 2)
assert result.predict([{"x": 0, "y": 0}, {"x": 2, "y": 1}]).tolist() == ["inside", "outside"]
