import io
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcsearch import InputError, read_points
from kcsearch.points import read_labels

CLEAN = [[Fraction(3, 2), 2], [-3, Fraction(1, 10)], [40, 7]]


def values(points):
    return (points.integers.astype(object) * points.scale).tolist()


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "x.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "x.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n-3,0.1\n40,7",
        "x,y\n1.5, 2\n-3, .1\n+40, 7.\n",
        "\ufeffx\ty\r\n1.5\t2\r\n-3\t0.1\r\n40\t7\r\n",
        "x,y\r1.5,2\r−3,0.1\r40,7\r",
        "# x y\n  1.5   2\n -3\t0.1\n# note\n 40     7  \n",
        "Run 3, day 2; lab\n\nx,y\n1.5,2\n\n-3,0.1\n,\n40,7\n\n\n",
        "Survey,2024\nx,y\n1.5,2\n-3,0.1\n40,7\n",
        "Run 3 of 12\n1.5 2\n-3 0.1\n40 7\n",
        "sep=;\nx;y\n1,5;2\n-3;0,1\n40;7\n",
        "1,5\t2\n-3\t0,1\n40\t7\n",
        "1,5 2\n-3 0,1\n40 7\n",
        '"x","y"\n"1,5","2"\n"-3","0,1"\n"40","7"\n',
        "1.500000000000000000e+00 2E0\n-3e0 1e-1\n4e1 7.000\n",
        "1.5,2,\n-3,0.1,\n40,7,\n",
        ",0,1\n0,1.5,2\n1,-3,0.1\n2,40,7\n",
        "0,1\n1.5,2.0\n-3.0,0.1\n40.0,7.0\n",
        '"","V1","V2"\n"1",1.5,2\n"2",-3,0.1\n"3",40,7\n',
        '"V1" "V2"\n"8" 1.5 2\n"2" -3 0.1\n"5" 40 7\n',
        "id,x,y,Class\n7,1.5,2,0\n9,-3,0.1,1\n4,40,7,1\n",
        '1.5,2,"Iris, setosa"\n-3,0.1,b\n40,7,b\n',
        "name x y\np1 1.5 2\np2 -3 0.1\np3 40 7\n",
        "größe,y\n1.5,2\n-3,0.1\n40,7\n".encode("latin-1"),
    ],
)
def test_saved_files_give_the_clean_points(saved, text):
    points = read_points(saved(text))
    assert values(points) == CLEAN and points.scale == Fraction(1, 10)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("x,y\n", "no column of coordinates"),
        ("1,2\n3,nan\n", "line 2, column 2: 'nan' is not a finite number"),
        ("NaN,NaN\n1,2\n3,4\n", "line 1"),
        ("1,2\n#N/A,#N/A\n3,4\n", "line 2"),
        ("abc,2\n1,2\n3,4\n", "line 1, column 1: 'abc' is not a number"),
        ("x,y\n1,2\n\n3,\n", "line 4, column 2 .'y'.: a value is missing"),
        ("1\n2,3\n4,5\n", "line 1 has 1 values"),
        ("1,2\n3,4,5\n6,7\n", "line 2 has 3 values"),
        ("1,2\n3,4\nTotal,6\n", "'Total' is not a number"),
        ("5 cm,2\n3 cm,4\n", "'5 cm' is not a number"),
        ("1_0,2\n3,4\n", "not a number"),
        ('1,2,"a\n3,4,b\n', "quote"),
        ("1,2\n3,1e999999\n", "exponent past the limit"),
        ("1,2\n3,1e-999999999999999999999\n", "exponent past the limit"),
        ("1,2\n3,0." + "1" * 101, "more than 100 digits"),
        ("1," * 4096 + "1\n", "dimensions must be from 1 to 4,096"),
        ("1" * 2**21, "a line is too long"),
        ("1\n" * 11_000_000, "too many lines"),
        ("1,2\n".encode("utf-16"), "not UTF-8"),
        ('"1,234",5\n"2,500",6\n', "thousands"),
        ("1.234,5;2\n3;4\n", "with the decimal mark ','"),
        ("x\n1,5\n2,25\n", "one column with decimal commas"),
        ("1,0.5\n2,0.1\n3,0.7\n", "column 1 looks like an index: give --columns 2 "),
        ("".join(f"{i * 1.3:.1f},{i * i},{i % 2}\n" for i in range(9)), "column 3 looks like class labels"),
    ],
    ids=lambda value: repr(value[:25]),
)
def test_bad_files_get_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_points(saved(text))


def test_a_column_that_is_left_out_is_announced(saved, caplog):
    read_points(saved("x,label\n1,0\n2,1\n"))
    assert "column 2 ('label')" in caplog.text


@pytest.mark.parametrize("columns", ["b,c", "2-3", "2,c", [2, 3], ["b", "c"]])
def test_columns_choose(saved, columns):
    assert values(read_points(saved("a,b,c\nnan,1.5,2\n5,-3,0.1\n6,40,7\n"), columns)) == CLEAN


def test_columns_override_doubts_and_must_exist(saved):
    assert read_points(saved("1,0.5\n2,0.1\n3,0.7\n"), "all").integers.shape == (3, 2)
    assert read_points(saved("x,y\n1,0.5\n2,0.1\n3,0.7\n")).integers.shape == (3, 2)
    for columns in ("0", "3", "z", "", "1-99999999999"):
        with pytest.raises(InputError, match="no column"):
            read_points(saved("1,2\n"), columns)


@pytest.mark.parametrize("text", ["0,1,2\n1,0,1\n2,1,0\n", ",0,1,2\n0,0,1,2\n1,1,0,1\n2,2,1,0\n"])
def test_a_square_matrix(saved, text):
    assert values(read_points(saved(text), square=True)) == [[0, 1, 2], [1, 0, 1], [2, 1, 0]]


@given(st.lists(st.tuples(st.integers(-(10**25), 10**25) | st.integers(-999, 999), st.integers(-30, 30)), min_size=1))
def test_decimals_are_read_as_written(numbers):
    cells = [str(Decimal(f"{digits}e{exponent}")) for digits, exponent in numbers]
    assert values(read_points(cells)) == [[Fraction(cell)] for cell in cells]


def test_batches_of_different_scales_are_joined(saved):
    points = read_points(saved("9007199254740993\n" * 25_000 + "0.000001\n"))
    assert (values(points)[0], values(points)[-1]) == ([2**53 + 1], [Fraction(1, 10**6)])


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_floats_are_all_short_decimals_or_all_binary(numbers):
    points = read_points(np.array(numbers))
    assert values(points) in ([[Fraction(v)] for v in numbers], [[Fraction(repr(v))] for v in numbers])
    assert points.floats().ravel().tolist() == numbers


@pytest.mark.parametrize("kind", [np.float64, np.float32, str, object])
def test_arrays_of_short_decimals(kind):
    assert values(read_points(np.array([[1.5, 2], [-3, 0.1], [40, 7]]).astype(kind))) == CLEAN


def test_other_arrays():
    assert values(read_points(CLEAN)) == CLEAN
    assert values(read_points([2**63 + 1, -1])) == [[2**63 + 1], [-1]]
    assert values(read_points(np.array([2**64 - 1], np.uint64))) == [[2**64 - 1]]
    frame = pd.DataFrame({"a": [1.5, -3, 40], "b": [2, 0.1, 7], "target": [0, 1, 1], "kind": list("uvw")})
    assert values(read_points(frame)) == CLEAN
    for bad in ([[1, 2], [3]], [1, np.nan], [], [[[1]]], [1j], [None], None, np.ma.array([1, 2], mask=[0, 1])):
        with pytest.raises(InputError):
            read_points(bad)


def test_npy_from_a_file_and_from_standard_input(saved, monkeypatch):
    good, pickled = io.BytesIO(), io.BytesIO()
    np.save(good, np.array(CLEAN, dtype=">f8", order="F"))
    np.save(pickled, np.array(CLEAN, dtype=object))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(good.getvalue())))
    assert values(read_points(saved(good.getvalue()))) == values(read_points("-")) == CLEAN
    for bad in (
        pickled.getvalue(),
        good.getvalue()[:-1],
        good.getvalue().replace(b"(3, 2), }        ", b"(99999999999, 2)}"),
    ):
        with pytest.raises(InputError, match="npy"):
            read_points(saved(bad))


@pytest.mark.parametrize(
    "text",
    [
        "0\n0\n1\n0\n",
        "3 3 1 3",
        "label\n5\n5\n2\n5",
        "0.0\n0\n1e0\n0\n",
        "a\na\nb\na\n",
        "species\nIris a\nIris a\nIris b\nIris a\n",
        '"","x"\n"1",2\n"2",2\n"3",1\n"4",2\n',
        ",0\n0,0\n1,0\n2,1\n3,0\n",
        "0\n0\n1\n0\n\n",
        "label,note\na,u\na,v\nb,w\na,w\n",
        "x,class,y\n1,a,2\n3,a,4\n5,b,6\n7,a,8\n",
    ],
)
def test_labels(saved, text):
    assert read_labels(saved(text)).tolist() == [0, 0, 1, 0]


def test_bad_labels(saved):
    for text in ("1\nnan\n", "1\n2\nn/a\n", "5,2\n3,4\n", "Setosa\nrosea\nsetosa\n", "ros\u00e9\nrose\u0301\nb\n"):
        with pytest.raises(InputError, match="label"):
            read_labels(saved(text))


@pytest.mark.parametrize("text", ["x,y\n,0\n6,0\n3,5\n", ",0\n6.25,0\n3,5.5\n"])
def test_a_missing_first_value_is_not_taken_for_a_header_from_pandas(text, tmp_path):
    (path := tmp_path / "points.csv").write_text(text)
    with pytest.raises(InputError, match="missing"):
        read_points(path)


def test_a_separator_at_the_end_of_each_row_adds_no_column(saved):
    assert read_labels(saved("label;\n0;\n1;\n0;\n")).tolist() == [0, 1, 0]
    assert values(read_points(saved("Title\n0,2,\n2,0,\n"), square=True)) == [[0, 2], [2, 0]]
    assert values(read_points(saved("4;\n7;\n"), "all")) == [[4], [7]]


def test_single_letters_of_either_case_are_different_labels(saved):
    assert read_labels(saved("a\nA\nb\na\n")).tolist() == [0, 1, 2, 0]
