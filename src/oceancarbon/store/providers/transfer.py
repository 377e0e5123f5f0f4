"""One file from a provider, unless it is unchanged. No message or log line holds a URL's path or query."""

import filecmp
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import requests
import tenacity

from oceancarbon import __version__
from oceancarbon.errors import InputError, OceanCarbonError, ServiceError
from oceancarbon.readers.files import MAX_UNPACKED_BYTES
from oceancarbon.store.location import filesystem
from oceancarbon.store.pieces import digest
from oceancarbon.store.providers.integrity import Unsound, check_whole, ends_mid_line
from oceancarbon.store.providers.origins import Origin, is_web

ATTEMPTS = 5
LONGEST_PAUSE_S = 120
TIMEOUT_S = (20, 120)
"""To connect, and between two blocks. A download that goes well may take any time."""
SETTLING_S = 2.0
"""A file written so recently can change again without a change in its times."""
_VERSION_FIELDS = ("ETag", "etag", "generation", "LastModified", "mtime", "modify", "updated")

# At the level DEBUG both would log whole URLs.
for _logger in ("urllib3", "fsspec.http"):
    logging.getLogger(_logger).setLevel(logging.ERROR)

Stamp = dict[str, str]
"""What the provider says of a file's version. Empty if it says nothing that can be trusted."""
Value = TypeVar("Value")
_thread = threading.local()


class Absent(Exception):
    """The provider answered, and has no such file."""


class _Busy(Unsound):
    def __init__(self, status: int, retry_after: str) -> None:
        super().__init__(f"it answered with status {status}")
        self.pause = min(int(retry_after), LONGEST_PAUSE_S) if retry_after.isdecimal() else 0


@dataclass(frozen=True)
class Fetched:
    file: Path
    stamp: Stamp


def patiently(origin: Origin, action: Callable[[], Value], attempts: int = ATTEMPTS) -> Value:
    """Repeat `action` after growing pauses while it is `Unsound`."""
    first = _first_pause()
    growing = tenacity.wait_exponential(first, LONGEST_PAUSE_S) + tenacity.wait_random(0, first)

    def pause(state: tenacity.RetryCallState) -> float:
        return max(growing(state), getattr(state.outcome and state.outcome.exception(), "pause", 0))

    retry = tenacity.retry_if_exception_type(Unsound)
    try:
        return tenacity.Retrying(
            stop=tenacity.stop_after_attempt(attempts), wait=pause, retry=retry, reraise=True
        )(action)
    except Unsound as error:
        tries = f", {attempts} times over" if attempts > 1 else ""
        raise ServiceError(
            f"The server of {origin.name} at {origin.place} failed{tries}: {error}. Nothing of it was kept; "
            "check the address, or try later."
        ) from None
    except PermissionError:
        raise InputError(
            f"Access to {origin.name} at {origin.place} is refused; check its permissions, or give its login in "
            "~/.netrc or the environment."
        ) from None


def _first_pause() -> float:
    try:
        return max(0.0, float(os.environ.get("OCEANCARBON_RETRY_SECONDS") or 2))
    except ValueError:
        raise InputError("OCEANCARBON_RETRY_SECONDS is no number; give seconds, such as 2.") from None


def transfer(url: str, target: Path, known: Stamp) -> Fetched | None:
    """One attempt. None if the file still has the stamp `known`. A local file stays where it is."""
    if is_web(url):
        return _download(url, target, known)
    return _copy(url, target, known) if "://" in url else _inspect(Path(url), known)


@contextmanager
def get(
    url: str, headers: dict[str, str] | None = None, timeout: Any = TIMEOUT_S
) -> Iterator[requests.Response]:
    """A streamed answer of status 200 or 304."""
    if not hasattr(_thread, "session"):
        _thread.session = requests.Session()
        # Unpacked, a body has a length to be checked against, and its ETag is the file's.
        _thread.session.headers.update(
            {"User-Agent": f"oceancarbon/{__version__}", "Accept-Encoding": "identity"}
        )
    try:
        with _thread.session.get(url, headers=headers, stream=True, timeout=timeout) as response:
            status = response.status_code
            if status in (404, 410):
                raise Absent
            if status in (401, 403):
                raise PermissionError
            if status != 200 and not (status == 304 and headers):
                raise _Busy(status, response.headers.get("Retry-After", ""))
            yield response
    except requests.exceptions.ChunkedEncodingError:
        raise Unsound("the transfer was cut short") from None
    except requests.RequestException as error:
        raise Unsound(f"the connection failed ({type(error).__name__})") from None


def is_framed(response: requests.Response) -> bool:
    """Whether a cut would show. Otherwise the body ends wherever the connection does."""
    return "Content-Length" in response.headers or "chunked" in response.headers.get("Transfer-Encoding", "")


def _download(url: str, target: Path, known: Stamp) -> Fetched | None:
    conditions = {"If-None-Match": known.get("ETag"), "If-Modified-Since": known.get("Last-Modified")}
    with get(url, {name: value for name, value in conditions.items() if value}) as response:
        stamp = _stamp_of(response)
        # Some servers ignore the conditions.
        if response.status_code == 304 or (stamp and stamp == known):
            return None
        _save(response, target)
    if not check_whole(target, target.name) and not is_framed(response):
        again = target.with_name(f"{target.name}.again")
        with get(url) as second:
            _save(second, again)
        if ends_mid_line(target) or not filecmp.cmp(target, again, shallow=False):
            raise Unsound("it gave no length, and the file ends within a line or differs when fetched again")
    return Fetched(target, stamp)


def _stamp_of(response: requests.Response) -> Stamp:
    headers = response.headers
    if "ETag" in headers:
        return {"ETag": headers["ETag"]}
    # Dates have whole seconds, and files made on request are dated now.
    if headers.get("Last-Modified", headers.get("Date")) == headers.get("Date"):
        return {}
    return {name: headers.get(name, "") for name in ("Last-Modified", "Content-Length")}


def _save(response: requests.Response, target: Path) -> None:
    promised = response.headers.get("Content-Length", "")
    with target.open("wb") as file:
        for block in response.iter_content(2**20):
            if max(file.tell(), int(promised) if promised.isdecimal() else 0) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{target.name} is over the limit of {MAX_UNPACKED_BYTES >> 30} GiB; give a part."
                )
            try:
                file.write(block)
            except OSError as error:
                raise ServiceError(
                    f"Cannot save {target}: {error.strerror}. Set TMPDIR to a larger disk."
                ) from None


@contextmanager
def other_file_system(url: str) -> Iterator[tuple[Any, str]]:
    """Whatever fsspec reaches, with its failures sorted like those of a web server."""
    try:
        yield filesystem(url)
    except FileNotFoundError:
        raise Absent from None
    except ImportError as error:
        raise InputError(f"Cannot read {url.partition(':')[0]}:// addresses: {error}") from None
    except (PermissionError, OceanCarbonError):
        raise
    except Exception as error:  # Each back end has its own exception classes.
        raise Unsound(f"the transfer failed ({type(error).__name__})") from None


def _copy(url: str, target: Path, known: Stamp) -> Fetched | None:
    with other_file_system(url) as (fs, path):
        about = fs.info(path)
        is_folder = about["type"] == "directory"
        parts = fs.find(path, detail=True) if is_folder else {path: about}
        versions = {
            name: [str(part[key]) for key in ("size", *_VERSION_FIELDS) if key in part]
            for name, part in parts.items()
        }
        stamp = (
            {"listing": digest(versions)} if all(len(version) > 1 for version in versions.values()) else {}
        )
        if stamp and stamp == known:
            return None
        copies = {name: target / name.removeprefix(path.rstrip("/")).lstrip("/") for name in parts}
        for name, copy in copies.items():
            if ".." not in copy.parts:
                copy.parent.mkdir(parents=True, exist_ok=True)
                fs.get_file(name, str(copy))
    if any(not copy.is_file() or copy.stat().st_size != parts[name]["size"] for name, copy in copies.items()):
        raise Unsound("the transfer was cut short")
    if not is_folder:
        check_whole(target, target.name)
    return Fetched(target, stamp)


def _inspect(path: Path, known: Stamp) -> Fetched | None:
    if not path.exists():
        raise Absent
    parts = {str(part): part.stat() for part in (path.rglob("*") if path.is_dir() else [path])}
    # No program can set a file's time of change, as it can that of modification.
    versions = {name: (it.st_size, it.st_mtime_ns, it.st_ctime_ns, it.st_ino) for name, it in parts.items()}
    settled = all(time.time() - it.st_ctime >= SETTLING_S for it in parts.values())
    stamp = {"listing": digest(versions)} if settled else {}
    return None if stamp and stamp == known else Fetched(path, stamp)
