import pytest

from oceancarbon.errors import InputError
from oceancarbon.store.location import Store, redact

OUTSIDE = [
    "..",
    "../beside",
    "pieces/../../beside",
    "/beside",
    "a\\..\\..\\beside",
    "a::memory",
    ".",
    "a//b",
    "a\0",
]


@pytest.mark.parametrize("path", OUTSIDE)
def test_no_path_leads_out_of_the_store(disk, tmp_path, path):
    beside = tmp_path / "beside"
    beside.write_bytes(b"mine")
    disk.write("inside", b"ours")
    before = sorted(tmp_path.rglob("*"))
    readers = (disk.url_of, disk.read, disk.exists, disk.names, disk.sizes, disk.remove, disk.delete)
    for call in (
        *readers,
        lambda path: disk.write(path, b""),
        lambda path: disk.write_all({path: b""}),
        lambda path: disk.create(path, b""),
        lambda path: disk.upload(beside, path),
        lambda path: disk.copy({path: "inside"}),
        lambda path: disk.copy({"copy": path}),
        lambda path: disk.local_copy(path).__enter__(),
    ):
        with pytest.raises(InputError, match="not a path inside the store"):
            call(path)
    assert sorted(tmp_path.rglob("*")) == before
    assert beside.read_bytes() == b"mine"


def test_removing_takes_a_name_as_it_is_written(anywhere):
    anywhere.write_all(dict.fromkeys(["a/*/file", "a/b/file", "a/bc/file", "a/bcd", "a/Station é..x"], b""))
    with pytest.raises(InputError):
        anywhere.remove("")
    for name in ("a/*", "a/b", "a/bcd", "a/absent"):
        anywhere.remove(name)
    assert anywhere.sizes("a") == {"a/bc/file": 0, "a/Station é..x": 0}


@pytest.mark.parametrize(
    "url", ["s3://key:secret@bucket/x", "s3://key:se/cret@bucket/x", "s3://bucket/x?secret"]
)
def test_credentials_in_an_address_are_refused_and_not_shown(url):
    with pytest.raises(InputError, match="The store s3://bucket/x was given with credentials"):
        Store.at(url)


def test_a_file_lists_as_itself_and_holds_nothing(disk):
    disk.write("file", b"")
    assert (disk.names("file"), disk.names("file/index"), disk.names("absent")) == (["file"], [], [])


def test_a_port_is_no_password():
    assert redact("http://127.0.0.1:9000/a@b") == "http://127.0.0.1:9000/a@b"
