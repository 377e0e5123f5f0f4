"""A local file's bytes, plain, zipped or gzipped, and the format that they hold."""

import gzip
import io
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, cast

from oceancarbon.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

Format = Literal["text", "parquet", "netcdf", "zarr"]
MAX_UNPACKED_BYTES = 32 * 2**30
_SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"CDF\1": "netcdf",
    b"CDF\2": "netcdf",
    b"CDF\5": "netcdf",
    b"\x89HDF": "netcdf",
}
_ZIP, _GZIP, _OLD_EXCEL = b"PK\3\4", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_DATA_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".nc", ".parquet")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_WORKBOOK = "it is a spreadsheet workbook; save the sheet as CSV"


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put the file's name before what goes wrong in reading it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file; check the path") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise InputError(f"{path}: it cannot be read ({error}); check it, or fetch it again") from None


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 with a byte-order mark, or Windows-1252, with `\\n` for every kind of line end."""
    import charset_normalizer

    # Given more than one character to judge by, it takes a short UTF-8 table with symbols for Windows text.
    text = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if text is None:
        raise InputError("it is in no format or encoding that we read; save it as text in UTF-8")
    return io.StringIO(str(text), newline=None).read() if b"\r" in data else str(text)


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content as a stream, unpacked on the way."""
    signature = _signature(path)
    if signature == _OLD_EXCEL:
        raise InputError(_WORKBOOK)
    if signature == _ZIP:
        with zipfile.ZipFile(path) as archive, archive.open(_data_member(archive)) as member:
            yield member
    else:
        with gzip.open(path) if signature.startswith(_GZIP) else path.open("rb") as file:
            yield cast(IO[bytes], file)


def least_size(path: Path) -> int:
    """The content's size in bytes, as far as it is known without unpacking."""
    if _signature(path) != _ZIP:
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return _data_member(archive).file_size


def _data_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
        raise InputError(_WORKBOOK)
    members = [
        member
        for member in archive.infolist()
        if (name := member.filename.lower()).endswith(_DATA_SUFFIXES)
        and "__macosx" not in name
        and "readme" not in name
    ]
    if len(members) != 1:
        raise InputError(f"the archive holds {len(members)} data files; unpack it and name the one to read")
    if members[0].flag_bits & 1 or members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("the archive has a password or an unusual compression; unpack it first")
    if members[0].file_size > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
    return members[0]


def format_of(path: Path) -> Format:
    """The format, told from the content: a file's name is often wrong."""
    if path.is_dir():
        if not is_zarr(path):
            raise InputError("it is a folder but no Zarr store; name a file")
        return "zarr"
    with open_bytes(path) as stream:
        return _SIGNATURES.get(stream.read(4), "text")


def is_zarr(path: Path) -> bool:
    return (path / "zarr.json").is_file() or (path / ".zgroup").is_file()


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The path itself, or of a packed file a temporary plain copy, for libraries that must seek."""
    if not _signature(path).startswith((_ZIP, _GZIP)):
        yield path
        return
    with open_bytes(path) as stream, tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "unpacked"
        with copy.open("wb") as file:
            while block := stream.read(2**22):
                file.write(block)
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
        yield copy


def is_cut_short(path: Path, dataset: "xr.Dataset") -> bool:
    """The netCDF library makes up what a file in the classic format lacks, and raises no error."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(3) == b"CDF" and path.stat().st_size < sum(
            array.size * array.encoding["dtype"].itemsize for array in dataset.variables.values()
        )
