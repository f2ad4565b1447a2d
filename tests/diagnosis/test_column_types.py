"""Column types of real tables, and predictions on new rows."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from mlclass.diagnosis import diagnose
from mlclass.diagnosis.dataset import prepare_dataset
from mlclass.diagnosis.sources import load_source
from mlclass.diagnosis.target import encode_target

NEW_ROWS = pd.DataFrame({"size": [100.0, 150.0], "town": ["York", "Hull"]})


def test_uninformative_columns_are_excluded(houses, write_csv):
    extra = pd.DataFrame(
        {
            "HouseId": np.arange(80) * 7,
            "sold": ["01/02/2024", "03/04/2024"] * 40,
            "remark": [f"house number {i}" for i in range(80)],
            "country": "UK",
            "pool": [1.0, 2.0] + [np.nan] * 78,
            "tax": houses.price / 10,
        }
    )
    result = diagnose(write_csv(extra.join(houses), index=True), ignore="TAX")
    assert result.set_aside == {
        "column 1": "row numbers",
        "HouseId": "an id",
        "sold": "day and month cannot be told apart: write dates as 2024-01-31",
        "remark": "ids or free text",
        "country": "constant",
        "pool": "more than half empty",
        "tax": "as asked",
    }
    assert result.error_test == diagnose(houses).error_test
    assert all(name in str(result) for name in result.set_aside)


def test_sequential_x_is_not_an_id():
    x = np.arange(1, 41)
    assert diagnose(np.c_[x, x % 3, 2.5 * x]).inputs == ["column 1", "column 2"]


def test_missing_values_and_worst_errors_have_line_numbers(houses, write_csv, get_values):
    outlier = diagnose(houses).rows["val"][0]
    houses.loc[outlier, "price"] += 500
    path = write_csv(houses)
    path.write_text("Houses\n\n" + path.read_text())
    worst = diagnose(path).worst[0]
    assert (worst["line"], worst["actual"]) == (outlier + 4, houses.price[outlier])

    houses.loc[3, "size"] = houses.loc[5, "town"] = houses.loc[7, "price"] = np.nan
    result = diagnose(write_csv(houses))
    assert (result.filled_in, result.left_out) == ([5, 7], [9])
    assert 7 not in np.concatenate(list(result.rows.values()))
    assert get_values(result, "missing-inputs")["rows"] == "lines 5, 7"


@pytest.mark.parametrize(("column", "factor"), [("size", 1e40), ("price", 100), ("size", -10)])
@pytest.mark.parametrize("subset", ["train", "val", "test"])
def test_extreme_value_is_reported_and_used(houses, write_csv, get_values, subset, column, factor):
    row = prepare_dataset(load_source(houses), None, None, (), 0).rows[subset][0]
    houses.loc[row, column] *= factor
    result = diagnose(write_csv(houses))
    values = get_values(result, "extreme-values")
    assert (values["column"], values["rows"]) == (column, f"line {row + 2}")
    assert (row in result.rows[subset], result.left_out) == (True, [])


def test_rare_class_with_extreme_values_is_learnt():
    X = np.random.default_rng(0).normal(size=(1000, 2))
    X[:10, 0] += 60
    result = diagnose(X, np.arange(1000) < 10)
    assert (result.verdict, result.left_out, result.per_class[1]["f1"]) == ("good-fit", [], 1)


def test_polynomial_prediction_is_not_clipped():
    a, b = np.random.default_rng(0).normal(size=(2, 100))
    result = diagnose({"a": a, "b": b, "y": a * b}, degree=2)
    assert result.predict([[2, -2], [50, 40]]) == pytest.approx([-4, 2000])


def test_unparsed_dates_are_reported_and_other_formats_are_parsed():
    days = pd.date_range("2020-01-01", periods=60, freq="7D")
    frame = pd.DataFrame({"sold": days.strftime("%Y-%m-%d"), "y": np.arange(60.0)})
    frame.loc[::4, "sold"] = days[::4].strftime("%d %B %Y")
    result = diagnose(frame)
    assert (result.filled_in, result.error_test) == ([], pytest.approx(0, abs=1e-9))

    frame.loc[[0, 5, 9, 11], "sold"] = ["to be confirmed", "today", "2020-02-30", "03/04/2020"]
    result = diagnose(frame)
    assert (result.inputs, result.filled_in) == (["sold"], [0, 5, 9, 11])
    assert "unparsed-dates" in result.codes


def test_dates_outside_the_nanosecond_range():
    years = np.r_[1500:1540, 9999]
    result = diagnose({"date": [f"{year}-12-31" for year in years], "y": years / 2}, degree=1)
    assert result.filled_in == []
    assert result.predict({"date": "3000-12-31"}) == pytest.approx([1500], abs=0.1)


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("plan", ["01", "02", "A3"]),
        ("plan", ["01", "02", "03"]),
        ("plan", ["1", "01", "A"]),
        ("version", ["1.10", "1.1", "beta"]),
        ("area", ["02134", "94110", "10001"]),
        ("zip", ["60601", "94110", "10001"]),
        ("PostalCode", ["60601", "94110", "10001"]),
    ],
)
def test_codes_are_categories_in_training_and_in_new_rows(write_csv, name, codes):
    frame = pd.DataFrame({name: codes * 10, "y": [0.5, 50.5, 20.5] * 10})
    result = diagnose(write_csv(frame))
    assert "categorical-columns" in result.codes
    for rows in (frame[:2], write_csv(frame[:2], "new.csv")):
        assert result.predict(rows) == pytest.approx([0.5, 50.5])


def test_integer_matches_zero_padded_code():
    result = diagnose({"zip": ["02134", "94110", "10001"] * 10, "y": [0.5, 50.5, 20.5] * 10})
    assert result.predict({"zip": 2134}) == pytest.approx([0.5])


def test_zero_padded_quantity_is_a_numeric_target():
    result = diagnose({"x": range(30), "y": [f"{3 * x:03}" for x in range(30)]})
    assert result.predict(40) == pytest.approx([120])


def test_to_dict_is_json_for_interval_labels_and_a_date_index():
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    frame = pd.DataFrame({"x": x + noise, "y": pd.cut(x, [-9, 0, 9])})
    result = diagnose(frame.set_axis(pd.date_range("2024-01-01", periods=60)))
    report = json.loads(json.dumps(result.to_dict()))
    assert report["classes"] == ["(-9, 0]", "(0, 9]"]
    assert report["worst"][0]["row"] == str(result.worst[0]["row"])


def test_heavy_tail_is_kept():
    x = np.random.default_rng(0).lognormal(size=400)
    assert diagnose({"x": x, "y": 2 * x}).left_out == []


@pytest.mark.parametrize(
    "date_format", [None, "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y"]
)
def test_dates_give_trend_season_and_weekday(date_format, write_csv):
    days = pd.date_range("2021-01-01", periods=160, freq="5D")
    sales = np.arange(160) / 8 + 9 * np.sin(days.day_of_year / 58.13) + 5 * (days.day_of_week > 4)
    frame = pd.DataFrame({"day": days, "sales": sales})
    result = diagnose(write_csv(frame, date_format=date_format) if date_format else frame)
    assert result.error_test < 1e-6
    assert result.predict(frame[:2]) == pytest.approx(sales[:2], abs=0.01)


def test_times_give_the_hour_as_written():
    times = pd.date_range("2024-03-25", periods=400, freq="h", tz="Europe/Berlin")
    assert (
        diagnose({"at": times, "load": 1.5 * (times.hour == 8) + times.hour / 9}).error_test < 1e-6
    )


def test_workbook_gives_the_same_result_as_its_table(houses, tmp_path):
    houses["sold"] = pd.date_range("2024-01-01", periods=80)
    houses.to_excel(tmp_path / "houses.xlsx", index=False, startrow=2)
    result = diagnose(tmp_path / "houses.xlsx", target="price")
    assert result.inputs == ["size", "town", "sold"]
    assert result.error_test == diagnose(houses, target="price").error_test


def test_another_code_page(houses, write_csv):
    path = write_csv(houses.rename(columns={"price": "价格"}), encoding="gbk")
    assert diagnose(path, target="价格", encoding="gbk").verdict == "good-fit"
    with pytest.raises(ValueError, match=r"no column.*--encoding"):
        diagnose(path, target="价格")


def test_many_categories_are_capped():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": [f"s{i}" for i in rng.integers(200, size=2000)]})
    result = diagnose(frame.assign(y=rng.normal(size=2000)))
    assert len(result.theta) == 51


@pytest.mark.parametrize(
    "labels",
    [
        ("no", "yes"),
        (False, True),
        (-1, 1),
        (0.5, 2.5),
        ("b", "a", "A"),
        ("AA", "Aa", "aa"),
        ("EU", "NA"),
        (10, 3, 7),
    ],
    ids=str,
)
def test_predictions_are_the_users_own_labels(labels, write_csv):
    class_indices = np.repeat(range(len(labels)), 20)  # sorted by class
    x = class_indices + np.random.default_rng(0).normal(size=len(class_indices)) / 20
    frame = pd.DataFrame({"x": x, "y": np.array(labels)[class_indices]})
    predicted = diagnose(frame).predict(range(len(labels))).tolist()
    assert list(map(repr, predicted)) == list(map(repr, labels))
    from_file = encode_target(load_source(write_csv(frame)), "y", None)
    in_rows = from_file.classes[from_file.y.astype(int) - 1]
    assert list(map(str, in_rows)) == list(map(str, frame.y))


def test_labels_that_differ_in_case_are_one_class():
    frame = pd.DataFrame(
        {"x": range(40), "y": ["No"] * 18 + ["no", "No."] + ["Yes"] * 19 + ["YES "]}
    )
    assert encode_target(load_source(frame), "y", None).classes.tolist() == ["No", "Yes"]


@pytest.mark.parametrize(
    ("name", "counts", "model"),
    [
        ("y", [10, 12, 9, 11, 10], "logistic"),
        ("y", [30, 32, 7, 5, 4, 15], "logistic"),
        ("y", [12, 25, 20, 10, 4, 1], "linear"),
        ("y", [4] * 20, "linear"),
        ("bedrooms", [10, 12, 9, 11, 10], "linear"),
        ("class", [12, 25, 20, 10, 4, 1], "logistic"),
    ],
)
def test_integer_target_is_a_count_or_a_class(name, counts, model):
    y = np.repeat(range(len(counts)), counts)
    classes = encode_target(load_source({name: y}), name, None).classes
    assert ("logistic" if len(classes) else "linear") == model


@pytest.mark.parametrize("target", ["price", "PRICE", " Price", "1", 1])
def test_ways_to_name_the_target(houses, target):
    assert load_source(houses[["price", "size"]]).find_column(target) == "price"
    assert load_source({"'price'": [1], "size": [2]}).find_column(target) == "'price'"


@pytest.mark.parametrize(
    ("change", "options", "pattern"),
    [
        (lambda t: t, {"target": "prize"}, "no column 'prize'.*size, town, price"),
        (lambda t: t[:9], {}, "9 rows .* at least 10"),
        (lambda t: t[["price"]], {}, "two columns"),
        (lambda t: t.assign(price=3), {}, "is 3 in every row"),
        (lambda t: t.assign(price=np.nan), {}, "is empty"),
        (lambda t: t.assign(size=1, town="a"), {}, "no column is left.*constant"),
        (lambda t: t.assign(note=t.index.map("n{}".format)), {}, "80 different.*--target"),
        (lambda t: t.replace(t["size"][4], np.inf), {}, "line 6, column 'size': inf"),
        (lambda t: t.replace(t["size"][4], "big"), {}, "line 6, column 'size': 'big'"),
        (lambda t: t, {"model": "logistic"}, "use the linear model"),
        (lambda t: t, {"model": "linear", "target": "town"}, "is text"),
        (lambda t: t, {"model": "tree"}, "model"),
        (lambda t: t, {"degree": 0}, "degree is 0"),
        (lambda t: t, {"lambda_": np.nan}, "lambda"),
        (
            lambda t: pd.DataFrame(np.tri(40)).assign(y=range(40)),
            {"degree": 6},
            "features.*lower the degree",
        ),
    ],
)
def test_bad_input_names_the_cause(houses, write_csv, change, options, pattern):
    with pytest.raises(ValueError, match=pattern):
        diagnose(write_csv(change(houses)), **options)


def test_new_rows_in_any_form(houses, write_csv):
    result = diagnose(houses)
    expected = result.predict(NEW_ROWS)
    np.testing.assert_allclose(expected, [300, 300], atol=1)
    for rows in (
        NEW_ROWS[["town", "size"]].rename(columns=str.upper).assign(other=0),
        NEW_ROWS.to_dict("list"),
        NEW_ROWS.to_dict("records"),
        NEW_ROWS.to_numpy(),
        [[100, "york"], ["150", "Hull"]],
        write_csv(NEW_ROWS, "named.csv"),
        write_csv(NEW_ROWS, "bare.csv", header=False),
        write_csv(NEW_ROWS.assign(price=np.nan), "blank.csv"),
    ):
        np.testing.assert_allclose(result.predict(rows), expected)
    for row in (
        {"size": 100, "town": "York"},
        [100, "York"],
        NEW_ROWS.iloc[0],
        write_csv(NEW_ROWS[:1]),
    ):
        np.testing.assert_allclose(result.predict(row), expected[:1])


def test_incompatible_new_rows(houses):
    result = diagnose(houses)
    with pytest.warns(UserWarning, match="bath"):
        assert 200 < result.predict({"size": 100, "town": "Bath"})[0] < 300
    with pytest.warns(UserWarning, match="'size' is missing on row 0"):
        assert 200 < result.predict({"size": None, "town": "Hull"})[0] < 300
    with pytest.raises(ValueError, match="no column named town"):
        result.predict({"size": 100})
    with pytest.raises(ValueError, match="no rows"):
        result.predict(houses[:0])
    with pytest.raises(ValueError, match="4 columns but need 2"):
        result.predict([[1, 2, 3, 4]])
    with pytest.raises(ValueError, match="column 'size': 'big' is not a number"):
        result.predict({"size": "big", "town": "York"})


def test_a_mat_file_keeps_its_own_split(tmp_path):
    x = np.random.default_rng(0).normal(size=(54, 1))
    parts = {"": x[:12], "val": x[12:33], "test": x[33:]}
    variables = {f"X{k}": v for k, v in parts.items()} | {f"y{k}": v**2 for k, v in parts.items()}
    savemat(tmp_path / "all.mat", variables)
    result = diagnose(tmp_path / "all.mat")
    assert result.rows["val"].tolist() == list(range(12, 33))
    assert (result.degree, result.verdict, result.inputs) == (2, "good-fit", ["X"])
    assert diagnose(tmp_path / "all.mat", degree=1).worst[0]["row"].endswith("of yval")

    savemat(tmp_path / "two.mat", {k: v for k, v in variables.items() if "test" not in k})
    assert diagnose(tmp_path / "two.mat").error_test is None


def test_mat_files_of_other_shapes(tmp_path):
    x, path = np.linspace(0, 1, 30), tmp_path / "data.mat"
    savemat(path, {"data": np.c_[x, 2 * x]})
    assert diagnose(path).predict(2) == pytest.approx([4])
    savemat(path, {"age": x, "height": 2 * x})  # row vectors
    assert diagnose(path, target="Height").predict(path) == pytest.approx(2 * x)
    with pytest.raises(ValueError, match=r"no vector named y.*age \(1x30\)"):
        diagnose(path)
    savemat(path, {"X": np.c_[x, x], "y": x[1:]})
    with pytest.raises(ValueError, match="X has 30 rows but y has 29"):
        diagnose(path)


def test_target_may_be_passed_separately():
    X = np.random.default_rng(0).normal(size=(80, 2))
    y = np.where(X[:, 0] > 0, "right", "left")
    table = pd.DataFrame(X, columns=["a", "target"], index=np.arange(80)[::-1])
    for result in diagnose((X, y)), diagnose(table, y):
        assert result.predict([[3, 0], [-3, 0]]).tolist() == ["right", "left"]
    with pytest.raises(ValueError, match="different indexes"):
        diagnose(table, pd.Series(y))
    with pytest.raises(ValueError, match="X has 80 rows but y has 79"):
        diagnose(X, y[1:])
