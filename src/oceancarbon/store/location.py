"""The store: a folder or bucket in which every write is all or nothing."""

import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import fsspec

from oceancarbon.errors import InputError, OceanCarbonError, ServiceError
from oceancarbon.store.ledger import notes

CONCURRENT_REQUESTS = 16
DRAFT_FILE = re.compile(r"\.draft-[0-9a-f]{32}")
"""The name of a file on disk until it is whole."""

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def concurrently(request: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """The answers, in order. After a failure, requests that have not begun are dropped."""
    with ThreadPoolExecutor(CONCURRENT_REQUESTS) as pool:
        return list(pool.map(request, items))


def redact(text: str) -> str:
    """Drop from every URL in `text` the parts that can hold a secret: user, password and query."""
    # A password may hold slashes, as AWS's keys do, but a port ends at one.
    return re.sub(r"(://)(?:[^/\s:]*:(?!\d{2,5}/)\S*@|[^/\s]*@)?([^?\s]*)(?:\?\S*)?", r"\1\2", text)


def filesystem(url: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system of `url`, and the path in it. Listings are never cached: other runs write too."""
    if url.startswith(("http://", "https://")):
        import aiohttp

        # By default aiohttp ends a download after five minutes, however well it is going.
        patience = aiohttp.ClientTimeout(sock_connect=20, sock_read=120)
        return fsspec.url_to_fs(url, use_listings_cache=False, client_kwargs={"timeout": patience})
    if os.environ.get("AWS_ENDPOINT_URL"):
        # A server of the user's own has no use for EC2's metadata address, which boto would call.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    return fsspec.url_to_fs(url, use_listings_cache=False)


@dataclass(frozen=True)
class Store:
    """Paths are relative to `url`. The object holds only the URL, so it travels to workers."""

    url: str

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> "Store":
        url = os.fspath(location).removeprefix("file://")
        if redact(url) != url:
            raise InputError(
                f"The store {redact(url)} was given with credentials; put them in the environment."
            )
        return cls(url.rstrip("/") if "://" in url else str(Path(url).expanduser().resolve()))

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    def url_of(self, path: str) -> str:
        """Every path passes through here, so no name can lead out of the store. "" is the store itself."""
        # fsspec reads "::" as the start of another URL.
        if path and ({"", ".", ".."} & set(re.split(r"[/\\]", path)) or "::" in path or "\0" in path):
            raise InputError(
                f"{path!r} is not a path inside the store; use names without '..', '::' or a slash at either end."
            )
        return f"{self.url}/{path}"

    @contextmanager
    def access(self, path: str) -> Iterator[tuple[fsspec.AbstractFileSystem, str]]:
        """Whatever fails inside is reported as a fault of the store."""
        try:
            yield filesystem(self.url_of(path))
        except (FileNotFoundError, FileExistsError, OceanCarbonError):
            raise
        except Exception as error:  # Each back end has its own exception classes.
            raise self._unusable(error) from error

    def _unusable(self, error: Exception) -> ServiceError:
        remedy = (
            "Give --store a folder that you may write to, with free space and hard links."
            if self.is_local
            else "Check that the bucket exists, and the address and credentials in the environment "
            "(for S3: AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY)."
        )
        return ServiceError(f"Cannot use the store {self.url}: {redact(str(error))}. {remedy}")

    @contextmanager
    def probe(self) -> Iterator[str]:
        """Prove the store writable, without a job's patient retries. Yields the path of the probe file."""
        path = f"pieces/probe-{uuid.uuid4().hex}"
        try:
            fs, target = filesystem(self.url_of(path))
            if "s3" in fs.protocol:
                impatient = {"connect_timeout": 3, "read_timeout": 5, "retries": {"total_max_attempts": 1}}
                fs = type(fs)(config_kwargs=impatient)
                fs.retries = 1
            if self.is_local:
                _create_by_link(target, b"")
            else:
                fs.pipe_file(target, b"")
        except Exception as error:
            raise self._unusable(error) from error
        try:
            yield path
        finally:
            # A key that may not delete can still publish, and a dead server is reported by whoever needs it.
            with suppress(OSError, ServiceError), self.access(path):
                fs.rm_file(target)

    def exists(self, path: str) -> bool:
        with self.access(path) as (fs, target):
            return bool(fs.exists(target))

    def names(self, folder: str) -> list[str]:
        """What `folder` holds, sorted; nothing if it does not exist."""
        with suppress(FileNotFoundError), self.access(folder) as (fs, target):
            if self.is_local and not Path(target).is_file():
                # In one call: a file that vanishes meanwhile must not hide the others.
                return sorted(file.name for file in Path(target).iterdir()) if Path(target).is_dir() else []
            return sorted(entry.rstrip("/").rpartition("/")[2] for entry in fs.ls(target, detail=False))
        return []

    def sizes(self, folder: str) -> dict[str, int]:
        """The bytes of every file below `folder`, by path. Symbolic links are neither listed nor followed."""
        with self.access(folder) as (fs, root):
            if not self.is_local:
                found = fs.find(root, detail=True).items()
                return {folder + name.removeprefix(root): file["size"] for name, file in found}
            sizes = {}
            for parent, _, names in os.walk(root):
                for file in (Path(parent, name) for name in names):
                    with suppress(FileNotFoundError):  # Jobs may be at work.
                        if not file.is_symlink():
                            sizes[file.relative_to(self.url).as_posix()] = file.stat().st_size
            return sizes

    def modified(self, path: str) -> float:
        """When the file was last written, in seconds since 1970 by the store's own clock."""
        with self.access(path) as (fs, target):
            return float(fs.modified(target).timestamp())

    def read(self, path: str) -> bytes:
        with self.access(path) as (fs, target):
            return bytes(fs.cat_file(target))

    def read_json(self, path: str) -> Any:
        return json.loads(self.read(path))

    def claim(self, paths: Collection[str]) -> list[str]:
        """Note in the ledger that these files are ours, as every write does first. Returns the notes."""
        for path in paths:
            self.url_of(path)
        written = notes(paths)
        for note, content in written.items():
            if self.is_local and not content:
                # An empty file cannot be half written, and a note lost in a power cut only spares a file.
                with self.access(note) as (_, target):
                    Path(target).parent.mkdir(parents=True, exist_ok=True)
                    Path(target).touch()
            else:
                self._put(note, content)
        return list(written)

    def write(self, path: str, content: bytes) -> None:
        self.claim([path])
        self._put(path, content)

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """Write the files at once, in no order."""
        self.claim(files)
        concurrently(lambda path: self._put(path, files[path]), files)

    def _put(self, path: str, content: bytes) -> None:
        with self.access(path) as (fs, target):
            if self.is_local:
                with _draft_of(target) as draft:
                    _write_durably(draft, content)
                    draft.replace(target)
            else:
                fs.pipe_file(target, content)

    def write_json(self, path: str, content: Any) -> None:
        self.write(path, to_json(content))

    def create(self, path: str, content: bytes) -> None:
        """Write `path` only if it is absent. Of racing writers all but one get FileExistsError."""
        self.claim([path])
        with self.access(path) as (fs, target):
            if self.is_local:
                _create_by_link(target, content)
                return
            try:
                fs.pipe_file(target, content, mode="create")
            except OSError as error:
                if not fs.exists(target):
                    raise
                # A request that is retried after a lost reply collides with itself.
                if fs.cat_file(target) != content:
                    raise FileExistsError(target) from error

    def upload(self, file: Path, path: str) -> None:
        self.claim([path])
        with self.access(path) as (fs, target):
            if self.is_local:
                with _draft_of(target) as draft:
                    shutil.copyfile(file, draft)
                    with draft.open("rb+") as stream:
                        os.fsync(stream.fileno())
                    draft.replace(target)
            else:
                fs.put_file(str(file), target)

    def copy(self, sources_by_target: dict[str, str]) -> None:
        """Copy inside the store without moving the bytes: by hard link on disk, by the server in a bucket."""

        def copy_one(path: str) -> None:
            source = self.url_of(sources_by_target[path])
            with self.access(path) as (fs, target):
                if self.is_local:
                    with _draft_of(target) as draft:
                        os.link(source, draft)
                        draft.replace(target)
                else:
                    fs.cp_file(source, target)

        self.claim(sources_by_target)
        concurrently(copy_one, sources_by_target)

    def remove(self, folder: str) -> None:
        """Delete a file, or a folder with all that it holds."""
        if not folder:
            raise InputError(f"An empty name would remove all of {self.url}; name a folder in it.")
        with suppress(FileNotFoundError), self.access(folder) as (fs, target):
            if self.is_local:
                fs.rm(target, recursive=True)
            else:
                # A bucket's `rm` would read `*` and `[` in a name as a pattern.
                concurrently(fs.rm_file, fs.find(target))

    def delete(self, path: str) -> None:
        """Delete one file, if it is there."""
        with suppress(FileNotFoundError), self.access(path) as (fs, target):
            fs.rm_file(target)

    @contextmanager
    def local_copy(self, folder: str) -> Iterator[Path]:
        """`folder` on this machine's disk, for libraries that need real files."""
        if self.is_local:
            yield Path(self.url_of(folder))
            return
        with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch:
            with self.access(folder) as (fs, source):
                for file in fs.find(source):
                    target = Path(Store(scratch).url_of(file.removeprefix(source + "/")))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    fs.get_file(file, str(target))
            yield Path(scratch)


def to_json(content: Any) -> bytes:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False).encode()


@contextmanager
def _draft_of(target: str) -> Iterator[Path]:
    draft = Path(target).with_name(f".draft-{uuid.uuid4().hex}")
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _create_by_link(target: str, content: bytes) -> None:
    with _draft_of(target) as draft:
        _write_durably(draft, content)
        os.link(draft, target)


def _write_durably(file: Path, content: bytes) -> None:
    """After a power cut, a piece that is marked as finished must not hold empty files."""
    with file.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
