import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def houses():
    """Price is a low-noise function of size and town."""
    rng = np.random.default_rng(0)
    size, town = rng.uniform(50, 200, 80).round(1), rng.choice(["Leeds", "York", "Hull"], 80)
    price = 2 * size + 100 * (town == "York") + rng.normal(size=80)
    return pd.DataFrame({"size": size, "town": town, "price": price.round(2)})


@pytest.fixture
def get_values():
    """Return a function that gives the values of the diagnostic `code` of a diagnosis."""
    return lambda result, code: result.diagnostics[result.codes.index(code)].values


@pytest.fixture
def write_csv(tmp_path):
    def save(frame, name="data.csv", **options):
        frame.to_csv(tmp_path / name, **{"index": False} | options)
        return tmp_path / name

    return save
