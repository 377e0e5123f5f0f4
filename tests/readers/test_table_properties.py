"""Seeded properties of the table reader, and fuzzing of its parsers."""

import contextlib
import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oceancarbon as oc
from oceancarbon.readers.cells import parse_numbers
from oceancarbon.readers.dates import parse_clock, parse_times
from oceancarbon.readers.files import decode

TABLE = (
    "id,time,lat,lon,depth,oxygen [ml/l],temp,sal\n" + "007,2015-03-04,22.75,-158.0,5.5,4.7,24.5,35.1\n" * 2
)
DATES = {
    "%Y-%m-%dT%H:%M": None,
    "%d %b %Y %H:%M": None,
    "%d-%b-%y %H:%M": None,
    "%d.%m.%Y %H:%M": None,
    "%a %d/%m/%y %H:%M": "dmy",
    "%m/%d/%Y %I:%M %p": "mdy",
}
SCRAPS = [*',;"\t .-:/#eTZNW°\0٣', "", "\n", "1", "31", "2015", "9" * 20, "Mar", "UTC", "PM", "inf"]
scraps = st.lists(st.sampled_from(SCRAPS), max_size=6).map("".join)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(text, encoding="utf-8", **options):
        path.write_bytes(text.encode(encoding))
        return oc.read_table(path, **options)

    return read


@settings(max_examples=25)
@given(
    rows=st.lists(
        st.tuples(
            st.datetimes(pd.Timestamp("1950-01-01"), pd.Timestamp("2049-12-31")),
            st.integers(0, 600_000),
            st.text('ab ;|"é°µ=', max_size=5).map("x{}x".format),
        ),
        min_size=1,
        max_size=4,
    ),
    layout=st.sampled_from(list(DATES)),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), ("'", ".")]),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Cruise 7\n\n"]),
)
def test_a_table_survives_any_way_of_saving_it(
    read, rows, layout, marks, separator, line_end, encoding, title
):
    locale, text = {ord(","): marks[0], ord("."): marks[1]}, io.StringIO()
    cells = [(f"{time:{layout}}", f"{cm / 100:,.2f}".translate(locale), note) for time, cm, note in rows]
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(
        [("Date", "DEPTH", "note"), *cells]
    )
    table = read(title + text.getvalue(), encoding, date_order=DATES[layout])
    assert table.to_numpy().tolist() == [
        [pd.Timestamp(t).floor("min"), cm / 100, note] for t, cm, note in rows
    ]


@given(st.text("a1,\n°µ±−‰℃é靠", min_size=1, max_size=12), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_short_unicode_text_is_never_taken_for_windows_text(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.filterwarnings("ignore:.*treated as missing")
@given(st.lists(st.tuples(st.integers(0, len(TABLE)), scraps), max_size=3))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(read, edits):
    text = TABLE
    for place, insert in edits:
        text = text[:place] + insert + text[place + 1 :]
    with contextlib.suppress(oc.InputError):
        assert len(read(text)) >= 1


@given(st.lists(scraps, min_size=1, max_size=2))
def test_any_cells_give_as_many_values_or_are_refused(texts):
    for parse in (parse_times, parse_clock, lambda cells: parse_numbers(cells, name="lat")):
        with contextlib.suppress(oc.InputError):
            assert np.shape(parse(pd.Series(texts, name="cells"))) == (len(texts),)
