"""A provider's web server on loopback, which can be told to fail, and the small surface job served by one."""

import hashlib
import shutil
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import xarray as xr
import yaml

from support.surface import edit_config, write_small_job

FAULTS = ("503", "404", "cut", "cut-unframed", "html")
"""`cut` ends halfway through the promised length, `cut-unframed` promises none, and `html` has status 200."""
_PAGE = b"<!DOCTYPE html>\n<html><body>\n<h1>Down for maintenance until 10:00</h1>\n</body></html>\n"


@dataclass(frozen=True)
class Request:
    path: str
    status: int
    size: int


class SourceServer:
    """Serves `folder` inside a `with` block. A query is part of the file's name.

    `validators = False` drops ETag and Last-Modified, `conditional = False` ignores them in requests, and
    `framed = False` drops Content-Length.
    """

    validators = conditional = framed = True

    def __init__(self, folder):
        self.folder, self.requests = Path(folder), []
        self._faults, self._lock = [], threading.Lock()

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.source = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    @property
    def bytes_sent(self):
        return sum(request.size for request in self.requests)

    def downloads(self):
        """The paths sent with status 200 since the last call, which clears `requests`."""
        requests, self.requests = self.requests, []
        return sorted(request.path for request in requests if request.status == 200)

    def fail(self, fault, times=1, match=""):
        """Answer so the next `times` requests whose path holds `match`; with None, all until `recover`."""
        assert str(fault) in FAULTS or str(fault).isdecimal()
        with self._lock:
            self._faults.append([str(fault), float("inf") if times is None else times, match])

    def recover(self):
        with self._lock:
            self._faults.clear()

    def take_fault(self, path):
        with self._lock:
            for entry in self._faults:
                if entry[1] > 0 and entry[2] in path:
                    entry[1] -= 1
                    return entry[0]
        return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        source, path = self.server.source, unquote(self.path).lstrip("/")
        fault, file = source.take_fault(path), source.folder / (path or "index")
        if fault and not fault.startswith("cut"):
            headers = {"Content-Type": "text/html"} | ({"Retry-After": "30"} if fault == "429" else {})
            return self.answer(path, 200 if fault == "html" else int(fault), _PAGE, headers)
        if ".." in path.split("/") or not file.is_file():
            return self.answer(path, 404, _PAGE, {"Content-Type": "text/html"})
        body, headers = file.read_bytes(), {}
        if source.validators:
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
            headers["Last-Modified"] = formatdate(file.stat().st_mtime, usegmt=True)
            if source.conditional and not fault and self.headers["If-None-Match"] == headers["ETag"]:
                return self.answer(path, 304, b"", headers)
        if source.framed and fault != "cut-unframed":
            headers["Content-Length"] = str(len(body))
        return self.answer(path, 200, body[: len(body) // 2] if fault else body, headers)

    do_HEAD = do_GET

    def answer(self, path, status, body, headers):
        if body is _PAGE:
            headers["Content-Length"] = str(len(body))
        body = b"" if self.command == "HEAD" else body
        self.server.source.requests.append(Request(path, status, len(body)))
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)


class ServedJob:
    """The small simulated surface job with a file for each driver. Its ocean ends in 2020-08."""

    def __init__(self, folder, server, through):
        self.server, self.config = server, write_small_job(folder)
        self._fields = xr.load_dataset(folder / "fields.nc")
        self.through = dict.fromkeys(yaml.safe_load(self.config.read_text())["drivers"], through)
        self._fields[["elevation", "region"]].to_netcdf(server.folder / "relief.nc")
        shutil.copy(folder / "ships.parquet", server.folder)
        for driver in self.through:
            self._publish(driver)

        files = {"ships": "ships.parquet", "fields": "relief.nc"} | {d: f"{d}.nc" for d in self.through}
        about = {"credit": "The simulated ocean of oceancarbon", "simulated": True}
        write_catalog(
            folder / "catalog.yaml", {key: (f"{server.url}/{f}", about) for key, f in files.items()}
        )
        edit_config(self.config, drivers={driver: driver for driver in self.through})

    def release(self, month, late=()):
        """Serve every driver through `month`, except those that are `late`."""
        for driver in self.through.keys() - set(late):
            self.through[driver] = month
            self._publish(driver)

    def revise(self, month, driver="sst", by=0.5):
        self._fields[driver].loc[f"{month}-01"] += by
        self._publish(driver)

    def _publish(self, driver):
        draft = self.server.folder / "draft"
        self._fields[[driver]].sel(time=slice(None, self.through[driver])).to_netcdf(draft)
        draft.replace(self.server.folder / f"{driver}.nc")


@contextmanager
def served_job(folder, through="2020-06"):
    with SourceServer(folder / "served") as server:
        yield ServedJob(folder, server, through)


def write_catalog(path, entries, **metadata):
    """An Intake catalog from the URL and the metadata of each name."""
    kind = {"datatype": "intake.readers.datatypes:HDF5", "user_parameters": {}}
    data = {
        name: kind | {"kwargs": {"url": url}, "metadata": about} for name, (url, about) in entries.items()
    }
    empty = {key: {} for key in ("aliases", "entries", "user_parameters")}
    path.write_text(yaml.safe_dump({"version": 2, "metadata": metadata, "data": data} | empty))
    return str(path)
