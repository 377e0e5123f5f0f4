"""SOCAT's synthesis file: 9 GB of tab-separated text, read a block at a time so that memory stays flat."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from oceancarbon.errors import InputError
from oceancarbon.readers.dates import month_starts
from oceancarbon.readers.files import open_bytes
from oceancarbon.readers.headings import stem
from oceancarbon.readers.units import PLAUSIBLE

BLOCK_BYTES = 2**24
_LONGEST_ROW = 2**16
_LONGEST_PREAMBLE = 2**24
# The table of cruises above the data also starts with "Expocode".
_IN_HEADER = b"\tQC_Flag\tyr\t"
_NUMBERS = ("yr", "mon", "latitude", "longitude", "fco2rec", "fco2recflag")
_LABELS = ("expocode", "qcflag")


def find_header(path: Path) -> tuple[list[str], int] | None:
    """The headings and the place of the first row, if this is a synthesis file."""
    with open_bytes(path) as stream:
        head = stream.read(_LONGEST_PREAMBLE)
    mark = head.find(_IN_HEADER)
    end = head.find(b"\n", mark) + 1
    if mark < 0 or not end:
        return None
    return head[head.rfind(b"\n", 0, mark) + 1 : end].decode("latin-1").split("\t"), end


def read_blocks(path: Path, headings: list[str], first_row: int) -> Iterator[pd.DataFrame]:
    """`time`, `lat`, `lon`, `fco2`, `count` and `cruise` of the samples with WOCE flag 2 and grade A to D."""
    stems = [stem(heading) for heading in headings]
    types = dict.fromkeys(_NUMBERS, pa.float64()) | dict.fromkeys(
        _LABELS, pa.dictionary(pa.int32(), pa.string())
    )
    if missing := [name for name in types if name not in stems]:
        raise InputError(f"it looks like SOCAT's synthesis file but lacks {', '.join(missing)}")
    options = (
        pyarrow.csv.ReadOptions(column_names=stems),
        pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
        pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
    )
    # Unpacking takes as long as parsing, so the next block is unpacked meanwhile.
    with open_bytes(path) as stream, ThreadPoolExecutor(1) as unpacker:
        stream.read(first_row)
        upcoming = unpacker.submit(_whole_rows, stream)
        while block := upcoming.result():
            upcoming = unpacker.submit(_whole_rows, stream)
            try:
                table = pyarrow.csv.read_csv(pa.BufferReader(block), *options)
            except pa.ArrowInvalid as error:
                raise InputError(f"a row is damaged or cut short ({error}); fetch the file again") from None
            yield _good_samples(table.to_pandas())


def _whole_rows(stream: IO[bytes]) -> bytes:
    return stream.read(BLOCK_BYTES) + stream.readline(_LONGEST_ROW)


def _good_samples(rows: pd.DataFrame) -> pd.DataFrame:
    year, month, lat, lon, fco2, flag = (rows[name].to_numpy() for name in _NUMBERS)
    low, high = PLAUSIBLE["fco2"]
    good = rows["qcflag"].isin(list("ABCD")).to_numpy() & (flag == 2) & (fco2 >= low) & (fco2 <= high)
    good &= (np.abs(lat) <= 90) & (np.abs(lon) <= 360) & (year > 0) & (month >= 1) & (month <= 12)
    columns = {"time": month_starts(year[good], month[good]), "lat": lat[good], "lon": lon[good]}
    return pd.DataFrame(columns | {"fco2": fco2[good], "count": 1.0, "cruise": rows["expocode"].array[good]})
