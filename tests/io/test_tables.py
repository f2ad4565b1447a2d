"""Every dialect of a table gives the same numbers, or an error that names the cause."""

import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mlclass.common.io import ReadOptions, limits, load, read_file, table

EXPECTED = [[1.5, 20, -3], [4.25, 50, 6], [7, 80, 9.5]]


@pytest.fixture(params=["numpy", "pandas"])
def write_file(request, tmp_path, monkeypatch):
    """Return a function that writes a file. Each test runs with NumPy's parser and pandas'."""
    if request.param == "pandas":
        monkeypatch.setattr(table, "MAX_NUMPY_CHARACTERS", 0)

    def write(content):
        path = tmp_path / "data.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


ROWS = "1.5,20,-3\n4.25,50,6\n7,80,9.5\n"
EUROPEAN = ROWS.replace(",", ";").replace(".", ",")
DIALECTS = {
    "commas": ROWS,
    "no final newline": ROWS.strip(),
    "header": "a,b,c\n" + ROWS,
    "padded": ROWS.replace(",", " , "),
    "tabs": ROWS.replace(",", "\t"),
    "bars": ROWS.replace(",", "|"),
    "spaces": "  1.5   20 -3\n 4.25\t50  6 \n7 80 9.5\n",
    "semicolons": ROWS.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": '"1,5",20,-3\n"4,25",50,6\n7,80,"9,5"\n',
    "commas in the header": "size, m;age, y;price, k\n" + EUROPEAN,
    "quotes": '"a","b, c","d"\n"1.5","20","-3"\n"4.25","50","6"\n"7","80","9.5"\n',
    "header on two lines": 'a,"b\nin years",c\n' + ROWS,
    "BOM": "\ufeff" + ROWS,
    "CRLF": ROWS.replace("\n", "\r\n"),
    "CR": ROWS.replace("\n", "\r"),
    "UTF-16": ("a,b,c\n" + ROWS).encode("utf-16"),
    "Windows-1252": ("Größe;b;c\n" + EUROPEAN).encode("cp1252"),
    "title": "Houses\n\na,b,c\n" + ROWS,
    "title with a comma": "Houses, 2024\n" + ROWS,
    "title padded by a spreadsheet": "Houses,,\nYear:,2024,\n,,\na,b,c\n" + ROWS,
    "title as wide as the table": "My three houses\na b c\n" + ROWS.replace(",", " "),
    "sep line": "sep=;\na;b;c\n" + EUROPEAN,
    "comments": "% it's \"data\n1.5,20,-3 % first\n%1,2,3\n4.25,50,6\n  # a,b\n7,80,9.5\n",
    "comments as wide as the table": ROWS + "# a,b,c\n#note,,\n",
    "empty rows": "\n1.5,20,-3\n\n,,\n4.25,50,6\n   \n7,80,9.5\n\n\n",
    "trailing commas": ROWS.replace("\n", ",\n"),
    "trailing commas below the header": "a,b,c\n" + ROWS.replace("\n", ",\n"),
    "trailing comma in the header": "a,b,c,\n" + ROWS,
    "one trailing comma": ROWS.replace("6\n", "6,\n"),
    "empty first column": ",a,b,c\n," + ROWS.replace("\n", "\n,"),
    "money and minus signs": "$1.50,20,−3\n$4.25,50,6\n$7,80,9.5\n",
    "percent": "150%,20,-3\n425 %,50,6\n700%,80,9.5\n",
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_numbers(write_file, dialect):
    np.testing.assert_array_equal(
        load(write_file(DIALECTS[dialect])), np.array(EXPECTED), strict=True
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1;2", [[1, 2]]),
        ("7", [[7]]),
        ("2.5\nNaN\nNaN\n", [[2.5], [np.nan], [np.nan]]),
        ("1\xa02 3\n4 5\f6\n", [[1, 2, 3], [4, 5, 6]]),
        ("x\n1\n2\n", [[1], [2]]),
        ("1,5\n2,7\n", [[1, 5], [2, 7]]),
        ("1,2,3\n4,5,6\n7,8,9\n10,11,12\n", np.arange(1, 13).reshape(4, 3)),
        ("1.500,2\n3.250,4\n", [[1.5, 2], [3.25, 4]]),
        ('"1,500",2.5\n"3,250",4\n', [[1500, 2.5], [3250, 4]]),
        ('"1,500",2\n"3,250,000",4\n', [[1500, 2], [3250000, 4]]),
        ("1.500;2,5\n3.250;4\n", [[1500, 2.5], [3250, 4]]),
        ("1,500;2,5\n3,250;4\n", [[1.5, 2.5], [3.25, 4]]),
        ("1 500,5;2\n3 250;4\n", [[1500.5, 2], [3250, 4]]),
        ("NaN,Inf\n-Inf,NA\n1e3,2E-2\n", [[np.nan, np.inf], [-np.inf, np.nan], [1000, 0.02]]),
        (
            "age,2019,2020\n1,2.5,3.5\n2,4.5,5.5\n3,1.5,1.5\n",
            [[1, 2.5, 3.5], [2, 4.5, 5.5], [3, 1.5, 1.5]],
        ),
    ],
)
def test_ambiguous_looking_numbers(write_file, text, expected):
    np.testing.assert_array_equal(load(write_file(text)), np.array(expected, float), strict=True)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("", "no data"),
        ("a,b\n", "no rows"),
        ("1,2,3\n4,5\n7,8,9\n", "line 2 has 2 fields .* column 3 is missing"),
        ("1,2\n4,5,6\n7,8,9\n", "line 1 has 2 fields"),
        ("a,b\n1,2\n\n4,5,6\n7,8\n", "line 4 has 3 fields .* column 3 is extra"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 1 has 2 fields"),
        ("1,2\n3;4\n5,6\n", "line 2 has 1 field "),
        ("a,b\n1,2\n# note\n3,oops\n5,6\n", "line 4, column 'b': 'oops' is not a number"),
        ("1,oops\n3,4\n5,6\n", "line 1, column 2: 'oops'"),
        ("oops,2,9\n3,4,1\n5,6,2\n", "line 1, column 1: 'oops'"),
        ("oops 2\n3 4\n5 6\n", "line 1, column 1: 'oops'"),
        ("a,b\nm,kg\n1,2\n3,4\n5,6\n", "line 2, column 'a': 'm'"),
        ("1,2\n#N/A,4\n5,6\n", "line 2, column 1: '#N/A'"),
        ("1,,2\n3,4,5\n", "line 1, column 2: the field is empty"),
        ("1,2;\n3,4;\n", "line 1, column 2: '2;'"),
        ("1,2\n1_000,4\n5,6\n", "'1_000' is not a number"),
        ("a,b\n1,True\n2,False\n", "'True' is not a number"),
        ('a,b\n1,2\n"3,4\n5,6\n', "line 3 has an unterminated quote"),
        ("1,500;2\n3,250;4\n", "line 1, column 1: 1,500 may be 1.5 or 1500"),
        ("1.500;2\n3.250;4\n", "1.500 may be 1.5 or 1500"),
        ('"1,500",2\n"3,250",4\n', "1,500 may be 1.5 or 1500"),
        ("1,5;2\n3.5;4\n", "line 2, column 1: 3.5 has a different decimal mark"),
        ("price\n1,5\n2,75\n", "one number or two"),
        ("1,05\n2,75\n", "one number or two"),
        ("$1,2\n€3,4\n", "mixes currencies"),
        ("0,1,2\n" + "6.1,17.5,3.3\n" * 5, "line 1 .* may be a header"),
        ("2019,2020\n5,7\n8,3\n6,6\n", "line 1 .* may be a header"),
        ("a,b\n1,2\n3,4\nTotal,6\n", "line 4 is a summary row"),
        ("a,b\nx,2\ny,4\nAverage,3\n", "line 4 is a summary row"),
        ("a,b,c\n1,x,2\n2,y,4\n,Mean:,3\n,Max,4\n", "line 4 is a summary row"),
        ("order,b\n#1001,2\n#1002,4\n1003,6\n", "line 2, column 'order': '#1001' .* is data"),
        ("1001,2\n#1002,4\n1003,6\n", "line 2, column 1: '#1002' .* is data"),
        (b"PK\x03\x04", "save the table as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "--encoding"),
        ("<!DOCTYPE html>\n<html>\n1,2", "a web page, not the data"),
        ('\ufeff\n<?xml version="1.0"?>\n<!-- x -->\n<HTML lang="en">', "a web page"),
        ("404: Not Found", "a web server's error"),
        ("version https://git-lfs.github.com/spec/v1\nsize 7\n", "Git LFS pointer"),
        ("1.2345," * 30_000, "limit is 20,000"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_the_error_names_the_file_and_the_cause(write_file, text, pattern):
    with pytest.raises(ValueError, match=f"data.txt: .*{pattern}"):
        load(write_file(text))


def test_options_resolve_ambiguity(write_file):
    assert load(write_file("1,500;2\n"), decimal=",").tolist() == [[1.5, 2]]
    assert load(write_file("1,500;2\n"), decimal=".").tolist() == [[1500, 2]]
    assert load(write_file("1,05\n2,75\n"), decimal=".").tolist() == [[1, 5], [2, 75]]
    assert load(write_file("price\n1,5\n2\n2,75\n"), decimal=",").tolist() == [[1.5], [2], [2.75]]
    years = write_file("2019,2020\n5,7\n8,3\n6,6\n")
    assert len(load(years, header=True)) == 3
    assert len(load(years, header=False)) == 4


@pytest.mark.parametrize(
    ("early", "late", "pattern"),
    [("1;2", "1.500;2", "may be 1.5 or 1500"), ("1,5;2", "1.5;2", "different decimal mark")],
)
def test_inconsistent_number_beyond_the_sample(write_file, early, late, pattern):
    with pytest.raises(ValueError, match=f"line 3001, column 1: .*{pattern}"):
        load(write_file(f"{early}\n" * 3000 + late))


def test_read_file_keeps_names_text_missing_values_and_line_numbers(write_file):
    result = read_file(
        write_file(
            "Paints\n\ncolour,note,litres,litres\n"
            '#ff0000,"two\n\n# lines",1,2\n# sold out\nblue,None,,3\n\ngreen,N/A,?,4\n'
        )
    )
    colour, note, litres, duplicate = result.columns
    assert [c.name for c in result.columns] == ["colour", "note", "litres", "litres (column 4)"]
    assert colour.values.tolist() == ["#ff0000", "blue", "green"]
    assert note.values.tolist() == ["two\n\n# lines", "None", ""]
    assert litres.is_missing.tolist() == [False, True, True]
    assert duplicate.values.tolist() == [2, 3, 4]
    assert result.line_numbers.tolist() == [4, 8, 10]
    assert result.notes[0] == "Line 1 was read as a title: Paints"


@pytest.mark.parametrize(
    ("text", "names", "count"),
    [
        ("# x y\n1 2\n3 4\n", ["x", "y"], 2),
        ("%fat,age\n1,2\n3,4\n", ["%fat", "age"], 2),
        ("#,age\n1,2\n3,4\n", ["#", "age"], 2),
        ('"x" "y"\n"a" 1 2\n"b" 3 4\n', ["column 1", "x", "y"], 2),
        (",x,y\n0,1,2\n1,3,4\n", ["column 1", "x", "y"], 2),
        (",x,\n0,1,2\n1,3,4\n", ["column 1", "x", "column 3"], 2),
        ("5.1,setosa\n4.9,setosa\n", ["column 1", "column 2"], 2),
        ("0,1,2,3,4\n" + "0.5,1.5,7,7,7\n" * 3, list("01234"), 3),
        ("cap,eat\nflat,yes\nbell,yes\n", ["cap", "eat"], 2),
        ("flat,yes\nbell,no\nflat,no\n", ["column 1", "column 2"], 3),
        ("street,town\n12 Main St,Old Town\n9 High St,New Town\n", ["street", "town"], 2),
        ("ticket,x\n" + "#12,3\n" * 9, ["ticket", "x"], 9),
        ("name,x\nann,oops\nbob,2\ncy,3\ndi,4\n", ["name", "x"], 4),
        ("ann,?\nbob,2\ncy,3\n", ["column 1", "column 2"], 3),
        ("name,size\nAl 5'9\",3\nBo,4\n", ["name", "size"], 2),
    ],
)
def test_header_detection(write_file, text, names, count):
    result = read_file(write_file(text))
    assert ([column.name for column in result.columns], len(result.line_numbers)) == (names, count)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Köln", "é", "m²", "São Tomé", "°C", "€", "€–€±"])
def test_default_encodings_preserve_accents(write_file, encoding, word):
    for rest in ("", "\n"):  # an even and an odd number of bytes
        text = f"{word},y\n1,2\n3,4\n{rest}"
        assert read_file(write_file(text.encode(encoding))).columns[0].name == word


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("gbk", "价格"),
        ("shift_jis", "面積ポ"),  # its last byte is a bar
        ("cp932", "ねだん"),
        ("Windows-1251", "цена"),
        ("latin-1", "Köln"),
        ("utf-16-le", "цена"),
        ("utf-16", "цена"),
        ("utf-8-sig", "цена"),
        ("UTF8", "цена"),
    ],
)
def test_other_encoding_is_decoded_or_reported(write_file, encoding, word):
    path = write_file(f"{word},y\n1,2\n3,4\n".encode(encoding))
    result = read_file(path, ReadOptions(encoding=encoding))
    assert (result.columns[0].name, result.notes) == (word, [])
    try:
        result = read_file(path)
        message = "" if result.columns[0].name == word else result.notes[0]
    except ValueError as error:
        message = str(error)
    assert not message or "--encoding" in message


def test_error_after_a_detected_code_page_names_the_encoding_option(write_file):
    with pytest.raises(ValueError, match=r"line 3.*decoded as Windows-1252.*--encoding"):
        load(write_file("Größe,y\n1,2\n3,groß\n5,6\n".encode("cp1252")))


@pytest.mark.parametrize("encoding", ["utf-8", "klingon"])
def test_a_wrong_encoding_is_named(write_file, encoding):
    with pytest.raises(ValueError, match=encoding):
        load(write_file("цена,y\n1,2\n".encode("cp1251")), encoding=encoding)


def test_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Sales")
    rows = [[], ["Houses"], [], ["size\nin m²", "price"], [0.1 + 0.25, 1.125], [], [1e-7, 3]]
    for row in rows:
        sheet.append([None, *row])
    workbook.save(path := tmp_path / "houses.xlsx")
    assert load(path).tolist() == load(path, decimal=",").tolist() == [[0.35, 1.125], [1e-7, 3]]
    result = read_file(path)
    assert [column.name for column in result.columns] == ["size in m²", "price"]
    assert (result.line_numbers.tolist(), result.notes[0]) == (
        [5, 7],
        "Only the sheet 'Sales' was read.",
    )

    sheet["C7"] = "#DIV/0!"
    workbook.save(path)
    with pytest.raises(ValueError, match="line 7, column 'price'"):
        load(path)
    sheet["XFD1000000"] = 1
    workbook.save(path)
    with pytest.raises(ValueError, match="the limit is"):
        load(path)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(
    arrays(float, (4, 3), elements=st.floats(allow_nan=False)),
    st.sampled_from([(",", "."), (" ", "."), (";", ","), ("\t", ",")]),
)
def test_doubles_round_trip_exactly(tmp_path_factory, X, style):
    delimiter, decimal_mark = style
    rows = [delimiter.join(repr(x).replace(".", decimal_mark) for x in row) for row in X.tolist()]
    path = tmp_path_factory.mktemp("doubles") / "X.txt"
    path.write_text("\n".join(rows))
    assert load(path, decimal=decimal_mark).tobytes() == X.tobytes()


@pytest.mark.parametrize("decimal_mark", ".,")
def test_both_parsers_keep_every_digit(write_file, decimal_mark):
    X = np.random.default_rng(0).normal(size=(200, 3)) * [1e-5, 1, 1e30]
    text = "\n".join(";".join(map(repr, row)) for row in X.tolist()).replace(".", decimal_mark)
    assert load(write_file(text)).tobytes() == X.tobytes()


def test_oversized_file_is_rejected_before_reading(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 1 GB"):
        load(tmp_path / "huge.csv")


def test_a_small_plain_table_needs_neither_pandas_nor_scipy(tmp_path):
    (tmp_path / "data.txt").write_text(ROWS)
    code = (
        "import sys; from mlclass.common.io import load; load('data.txt');"
        "sys.exit('pandas' in sys.modules or 'scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("fields", "is_entry_error"),
    [
        ([*range(40), "l2"], True),
        ([*range(40), *["unknown"] * 15], True),
        ([0, 1, 2] * 30 + ["3+"] * 6, False),
        ([*range(40), *(f"PC {i}" for i in range(15))], False),
    ],
)
def test_text_among_numbers_is_an_entry_error_or_a_category(write_file, fields, is_entry_error):
    column = read_file(write_file("a,b\n" + "".join(f"{field},1\n" for field in fields))).columns[0]
    assert column.is_text
    assert bool(column.parse_error) == is_entry_error


@pytest.mark.parametrize(
    ("fields", "is_label"),
    [
        (["EU", "APAC"] * 9 + ["NA"], True),
        (["Gravel", "Paved", "NA"] * 5, True),
        (["male", "female"] * 9 + ["NA"], False),
        (["TRUE", "FALSE"] * 9 + ["NA"], False),
    ],
)
def test_na_is_a_label_or_a_missing_value(write_file, fields, is_label):
    column = read_file(write_file("a,b\n" + "".join(f"{field},1\n" for field in fields))).columns[0]
    assert column.values[-1] == ("NA" if is_label else "")


def test_unit_is_stripped_only_if_all_fields_share_it(write_file):
    uniform, mixed, _ = read_file(write_file("a,b,c\n5.1 cm,1 kg,1\n,2 g,2\n7cm,3 kg,3\n")).columns
    np.testing.assert_array_equal(uniform.values, [5.1, np.nan, 7])
    assert mixed.is_text


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("header", [[], ["name,x,y"]])
@pytest.mark.parametrize(
    "labels",
    [
        ["# of beds", "area", "# of baths", "area"],
        ["% of total", "%fat", "area", "#"],
        ["#1001", "#1002", "#1003", "1004"],
        ["# a", "# b", "# c", "# d"],
    ],
)
def test_line_with_the_tables_fields_is_data(write_file, delimiter, header, labels):
    rows = [f"{label},{index}.5,{index}" for index, label in enumerate(labels)]
    lines = ["# exported today, by hand", *header, *rows[:2], "# a comment", *rows[2:]]
    result = read_file(write_file("\n".join(lines).replace(",", delimiter)))
    assert result.columns[0].values.tolist() == labels
    assert result.columns[2].values.tolist() == [0, 1, 2, 3]


def test_comment_markers_in_a_table_of_text(write_file):
    result = read_file(write_file("metric,level\n# of beds,high\n# checked, twice\narea,low\n"))
    assert result.columns[0].values.tolist() == ["# of beds", "area"]


@pytest.mark.parametrize("labels", [["Average", "Good", "Average"], ["Ann", "Bo", "Max"]])
def test_category_in_the_last_row_is_not_a_summary(write_file, labels):
    result = read_file(write_file("a,b\n" + "".join(f"{label},1\n" for label in labels)))
    assert result.columns[0].values.tolist() == labels


def test_zero_padded_codes_are_text_except_to_load(write_file):
    path = write_file("zip,x,y\n02134,05.5,1\n94110,07,08\n")
    codes, decimals, integers = read_file(path).columns
    assert codes.values.tolist() == ["02134", "94110"]
    assert (decimals.values.tolist(), integers.values.tolist()) == ([5.5, 7], [1, 8])
    assert load(path)[:, 0].tolist() == [2134, 94110]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_sheet_is_skipped(tmp_path, state):
    workbook = openpyxl.Workbook()
    workbook.active.append([9, 9])
    workbook.active.sheet_state = state
    workbook.create_sheet("Data").append([1, 2])
    workbook.active = 1
    workbook.save(path := tmp_path / "data.xlsx")
    assert load(path).tolist() == [[1, 2]]
