"""Whether a download is a whole data file, and what an archive holds."""

import gzip
import re
import shutil
import tarfile
import threading
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from oceancarbon.errors import InputError
from oceancarbon.readers.files import MAX_UNPACKED_BYTES, is_cut_short

MAX_MEMBERS = 10_000
HEAD_BYTES = 1024
_ZIP, _GZIP, _HDF5, _CLASSIC, _PARQUET = b"PK\3\4", b"\x1f\x8b", b"\x89HDF", b"CDF", b"PAR1"
_EXPECTED = {
    ".nc": (_HDF5, _CLASSIC, _ZIP, _GZIP),
    ".zip": (_ZIP,),
    ".tgz": (_GZIP,),
    ".parquet": (_PARQUET,),
}
_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|title|h1|meta|script|div)", re.I)
_DAMAGE = (OSError, EOFError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error)
NETCDF_LOCK = threading.Lock()
"""The netCDF library is not safe in threads."""


class Unsound(Exception):
    """A transfer failed in a way that another attempt may mend. The message holds no URL."""


def refuse_page(head: bytes) -> None:
    if _PAGE.match(head):
        raise Unsound("it sent a web page instead of data")


def check_head(head: bytes, name: str) -> None:
    """Servers send their errors with status 200 too: as a page, as JSON or as a line of text."""
    refuse_page(head)
    suffix = Path(name).suffix.lower()
    if suffix in _EXPECTED and not head.startswith(_EXPECTED[suffix]):
        raise Unsound(f"what it sent is no {suffix} file")
    is_text = b"\0" not in head and not head.startswith((_GZIP, _HDF5, _PARQUET))
    if is_text and suffix != ".json":
        one_line = len(head) < HEAD_BYTES and len(head.strip().splitlines()) < 2
        if one_line or re.match(rb'\s*(<|\{\s*"|Error \{)', head):
            raise Unsound("it sent a message instead of data")


def check_whole(file: Path, name: str) -> bool:
    """Raise `Unsound` for a damaged file. True if its format proves it whole, as text cannot."""
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    check_head(head, name)
    try:
        if head.startswith(_ZIP):
            with zipfile.ZipFile(file) as archive:
                _check_limits([member.file_size for member in archive.infolist()], name)
                return _require(archive.testzip() is None)
        if head.startswith(_GZIP):
            with gzip.open(file) as packed:
                while packed.read(2**22):
                    _check_limits([packed.tell()], name)
            return True
        if head.startswith(_PARQUET):
            return _require(_tail(file, 4) == _PARQUET)
        if head.startswith((_HDF5, b"CDF\1", b"CDF\2", b"CDF\5")):
            return _check_netcdf(file) and head.startswith(_HDF5)
        if head[257:262] == b"ustar":
            with tarfile.open(file) as tar:
                return _require(bool(tar.getmembers()) and _tail(file, 1024) == bytes(1024))
    except InputError:
        raise
    except _DAMAGE:
        raise Unsound("the file is cut short or damaged") from None
    return False


def ends_mid_line(file: Path) -> bool:
    with file.open("rb") as stream:
        return b"\0" not in stream.read(HEAD_BYTES) and _tail(file, 1) not in b"\r\n"


def _require(whole: bool) -> bool:
    if not whole:
        raise EOFError
    return True


def _tail(file: Path, size: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(-size, 2)
        return stream.read()


def _check_netcdf(file: Path) -> bool:
    import xarray as xr

    with NETCDF_LOCK, xr.open_dataset(file, engine="netcdf4", decode_cf=False) as dataset:
        return _require(not is_cut_short(file, dataset))


def _check_limits(sizes: list[int], name: str) -> None:
    if len(sizes) > MAX_MEMBERS or sum(sizes) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_MEMBERS:,} files or {MAX_UNPACKED_BYTES >> 30} GiB; "
            "unpack what you need yourself, and give that as `url`."
        )


def unpack_members(file: Path, pattern: str, folder: Path) -> list[Path]:
    """The archive's regular files whose names match, without their folders. Any other file is itself."""
    try:
        with ExitStack() as cleanup:
            entries = _entries(file, cleanup)
            if entries is None:
                return [file]
            _check_limits([size for _, size, _ in entries], file.name)
            # Only the last part of a name is used, so no member can leave `folder`.
            named = [(PureWindowsPath(path).name, read) for path, _, read in entries]
            chosen = [
                (name, read) for name, read in named if fnmatchcase(name, pattern) and name[:1] not in "."
            ]
            if not chosen or len(dict(chosen)) < len(chosen):
                raise InputError(
                    f"{file.name} must hold files named {pattern}, each once, but has "
                    f"{', '.join(name for name, _ in named[:5])}; correct `members`."
                )
            folder.mkdir(parents=True)
            for name, read in chosen:
                with read() as member, (folder / name).open("wb") as target:
                    shutil.copyfileobj(member, target)
    except InputError:
        raise
    except (*_DAMAGE, RuntimeError) as error:
        raise InputError(f"Cannot unpack {file.name} ({error}); check the file and the free space.") from None
    return sorted(folder.iterdir())


def _entries(file: Path, cleanup: ExitStack) -> list[tuple[str, int, Callable[[], IO[bytes] | Any]]] | None:
    """The name and size of each regular file, and a way to open it. Neither library reads past that size."""
    if file.is_dir():
        return None
    if file.suffix.lower() == ".zip":
        archive = cleanup.enter_context(zipfile.ZipFile(file))
        members = [member for member in archive.infolist() if not member.is_dir()]
        return [(member.filename, member.file_size, partial(archive.open, member)) for member in members]
    if {".tar", ".tgz"} & set(map(str.lower, file.suffixes)):
        tar = cleanup.enter_context(tarfile.TarFile.open(file))
        return [
            (member.name, member.size, partial(tar.extractfile, member)) for member in tar if member.isfile()
        ]
    return None
