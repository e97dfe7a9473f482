"""Files that could be read in two ways: each gets the right points, or a message whose flags lead to both readings."""

import io
import logging
import re
import shlex
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from kcsearch import InputError, read_points
from kcsearch.cli import main
from kcsearch.points import coordinate_array

DECIMALS = ["5.1,3.5", "4.9,3.0", "-4.7,3.2", "4.6,-3.1", "15.0,13.6", "15.4,13.9", "14.6,13.4", "15.2,12.4"]
INTEGERS = ["565,575", "25,185", "345,750", "945,685", "845,655", "880,660", "25,230", "525,1000"]
NAMES = list("abcdefgh")
IDS = [1028, 1007, 1056, 1014, 1021, 1049, 1035, 1042]


def table(rows, top=None, left=None, right=None, bottom=None, separator=","):
    rows = [f"{cell},{row}" for cell, row in zip(left, rows, strict=True)] if left else rows
    rows = [f"{row},{cell}" for cell, row in zip(right, rows, strict=True)] if right else rows
    return "\n".join(filter(None, [top, *rows, bottom])).replace(",", separator) + "\n"


def exact(rows):
    return [[Fraction(cell) for cell in row.split(",")] for row in rows]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "x.csv").write_text(text)
        points = read_points(tmp_path / "x.csv", **options)
        return (points.integers.astype(object) * points.scale).tolist()

    return read


@pytest.mark.parametrize(
    "text",
    [
        table(DECIMALS, "color,x,y", left=["blue"] * 4 + ["#ff0000"] * 4),
        table(DECIMALS, left=["#ff0000"] * 8),
        table(DECIMALS, "rank,x,y", left=[f"#{i}" for i in range(8)], bottom="# the end"),
        table(DECIMALS, "x,y\n#9.5,9.5"),
        table(DECIMALS).replace("-", "–"),
        table(DECIMALS, "CustomerID,x,y", left=IDS),
        table(DECIMALS, "x,y,true_label", right=IDS),
        table(DECIMALS, "x,y", left=[4, 7, 12, 19, 28, 39, 52, 67], separator=" "),
        table(DECIMALS, "x,y", left=NAMES),
        table(DECIMALS, "body mass index,target weight"),
        table(DECIMALS, "firm,x,y", left=["3M", "7-Eleven", *NAMES[2:]]),
        table(DECIMALS, "x,y,strain", right=["mutant", "wild type"] * 4),
        table(DECIMALS, "NO,Na"),
        table(DECIMALS, "PM2.5,PM10"),
        table(DECIMALS, "2theta,intensity"),
        table(DECIMALS, "NAME: a\nDIMENSION: 8\nNODE_COORD_SECTION", left=range(1, 9), bottom="EOF", separator=" "),
    ],
)
def test_files_with_one_reading(read, text):
    assert read(text) == exact(DECIMALS)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (table(INTEGERS, "0,1"), INTEGERS),
        (table(INTEGERS, "1,2"), INTEGERS),
        (table(INTEGERS, "8,2", separator=" "), INTEGERS),
        (table(INTEGERS, "Sales\n\ncountry,2019,2020", left=NAMES), INTEGERS),
        (table(DECIMALS, "0,1,kind", right=NAMES), DECIMALS),
        (table(DECIMALS, "400,450"), DECIMALS),
        (table(INTEGERS, "name,10,20", left=NAMES), INTEGERS),
        (table(INTEGERS, "place,1990,2015", left=NAMES), INTEGERS),
        (table(INTEGERS, bottom="0.25,0.75"), INTEGERS),
        (table(DECIMALS, "patient,x,y", left=[3, 1, 9, 14, 22, 7, 30, 18]), DECIMALS),
        (table(INTEGERS, left=range(8, 0, -1)), INTEGERS),
        (table(DECIMALS, right=[-1, 1] * 4), DECIMALS),
        (table(DECIMALS, "name,x,y", left=NAMES, bottom="Total,70.1,59.9"), DECIMALS),
        (table(DECIMALS, "name,x,y\nTotal,70.1,59.9", left=NAMES), DECIMALS),
        (table(DECIMALS, "name,x,y", left=NAMES, bottom="Max,15.4,13.9"), DECIMALS),
        (table(DECIMALS, "name,x,y", left=NAMES, bottom="World,70.2,59.8"), DECIMALS),  # a sum before rounding
        (table(INTEGERS, left=[3, 0, 6, 1, 7, 5, 2, 4]), INTEGERS),
        ("0\n565\n25\n345\n945\n845\n", ["565", "25", "345", "945", "845"]),
        (table(DECIMALS, bottom="70.1,59.9"), DECIMALS),
        (table(DECIMALS, bottom="8.7625,7.4875"), DECIMALS),
        (table(DECIMALS, bottom="70.1,59.9\n8.76,7.49"), DECIMALS),
        (table(DECIMALS, bottom="-1,-1"), DECIMALS),
        (table(INTEGERS, bottom="4155,4740"), INTEGERS),
        (table(DECIMALS, "X,x,y", left=range(1, 9)), DECIMALS),
        (table(DECIMALS, "customer,x,y", left=IDS), DECIMALS),
        (table(INTEGERS, left=sorted(IDS)), INTEGERS),
        (table(DECIMALS, right=range(8)), DECIMALS),
        (table(DECIMALS, "a,b,age group", right=IDS), DECIMALS),
        (table(INTEGERS, "x,y", left=IDS, separator=" "), INTEGERS),
        ("Gewicht (kg)\n1,5\n2,5\n10,25\n11,75\n", ["1.5", "2.5", "10.25", "11.75"]),
        ("x;y\n1,200;3,400\n950;1,100\n", ["1200,3400", "950,1100"]),
        ("x;y\n1.200;3.400\n950;1.100\n", ["1200,3400", "950,1100"]),
    ],
)
def test_a_doubt_names_a_flag_for_each_reading(read, text, rows):
    with pytest.raises(InputError) as doubt:
        read(text)
    readings = []
    for flag, value in re.findall(r"--([a-z-]+)(?: ([\d.,-]+)(?=[ )]))?", str(doubt.value)):
        option = {"header": flag == "header"} if "header" in flag else {flag.replace("-", "_"): value}
        readings.append(read(text, **{key: int(v) if "skip" in key else v for key, v in option.items()}))
    assert readings[0] == exact(rows)
    assert readings[-1] != readings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(DECIMALS, "5.1 cm,3.5 cm"), "line 1, column 1: '5.1 cm' is not a number"),
        (table(DECIMALS, "<0.1,<0.1"), "line 1, column 1"),
        (table(DECIMALS, "x,y\nca. 5.1,ca. 3.5"), "line 2, column 1"),
        (table(DECIMALS, "x=15.1,y=13.5"), "line 1, column 1.*--skip-rows 1"),
        ("about 1.5\n2.5\n3.5\n", "line 1 has 2 values"),
        (table(DECIMALS, "5.1;3.5"), "line 1 has 1 values"),
        (table(INTEGERS, "name,weight", left=NAMES), "one name short"),
        (table(DECIMALS, "name,x,y\nz,,", left=NAMES), "line 2, column 2 .'x'.: a value is missing"),
        (table(DECIMALS, "8"), "line 1 has 1 values.*--skip-rows 1"),
        (table(DECIMALS, bottom="Source: a survey"), "line 9 has 1 values.*--skip-footer 1"),
        ("x,y\n1,5,2,5\n3,5,4,25\n", "may lie within numbers"),
        ("1;2\n" * 300 + "1,200;5\n" + "1;3\n" * 300, "line 301.*--decimal"),
    ],
    ids=lambda value: repr(value[:25]),
)
def test_a_damaged_row_is_never_dropped(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_ordinary_files_raise_no_doubt(read):
    rng = np.random.default_rng(0)
    for form in ("%.18e", "%g", "%.1f", "%.3f", "%d") * 20:
        X = rng.normal(size=(rng.integers(3, 40), rng.integers(1, 5))) * 100
        text = io.StringIO()
        np.savetxt(text, X, fmt=form)
        assert read(text.getvalue()) == [list(map(Fraction, line.split())) for line in text.getvalue().splitlines()]


@pytest.mark.parametrize("line", [[2**i for i in range(12)], [0, 500, 501, 502, 503, 90, 91, 92]])
def test_researchers_points_on_a_line_raise_no_doubt(read, line):
    assert read("\n".join(map(str, line))) == [[value] for value in line]


def test_rows_and_skipped_lines_are_counted_across_blocks(read, caplog):
    caplog.set_level(logging.INFO)
    rows = [f"{i % 97}.5,{i % 89}.25" for i in range(60_000)]
    text = "\n".join(["Title", "x,y", *rows[:50_000], "# a pause", "", *rows[50_000:], "a,b", "c", ""])
    assert read(text, skip_footer=2) == exact(rows)
    assert caplog.messages[0].endswith("columns 1-2 ('x', 'y'); skipped lines 1-2,50003,60005-60006")


@pytest.mark.parametrize(
    "option", [{"skip_rows": -1}, {"skip_footer": "x"}, {"separator": "ab"}, {"decimal": ";"}, {"skip_rows": 99}]
)
def test_bad_options(read, option):
    with pytest.raises(InputError):
        read(table(DECIMALS), **option)


def test_a_frame_has_the_same_columns_for_proofs_and_for_floats():
    frame = pd.DataFrame({"userId": [7, 9], "a": [1.5, 2], "body mass index": [2.5, 3], "target": [0, 1]})
    frame["kind"] = [None, "u"]
    assert coordinate_array(frame).tolist() == read_points(frame).floats().tolist() == [[1.5, 2.5], [2, 3]]
    for bad in (frame.assign(**{"age group": [1, 2]}), np.ma.array([1, 2], mask=[0, 1])):
        with pytest.raises(InputError):
            coordinate_array(bad)


@pytest.mark.parametrize(
    "command",
    [
        "solve x.csv -k 2",
        "check x.csv x.csv -k 2",
        "clusterability x.csv --alpha 0.4 --gamma 2",
        "search --data x.csv -k 2 --trials 1 --workers 0",
    ],
)
def test_every_command_takes_the_flags_and_says_what_it_read(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.csv").write_text(table(DECIMALS, "country,2019,2020", left=NAMES))
    assert CliRunner().invoke(main, shlex.split(command)).exit_code == 2
    line = "Read 8 points in 2 dimensions from x.csv: columns 2-3 ('2019', '2020'); left out column 1 ('country')"
    assert f"{line}; skipped line 1\n" in CliRunner().invoke(main, [*shlex.split(command), "--header"]).stderr
