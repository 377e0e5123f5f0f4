import gc
import os
import time
from functools import partial
from itertools import count, islice
from unittest import mock

import pytest

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece
from oceancarbon.tasks import fanout
from oceancarbon.tasks.fanout import Workers, _work, check_head


def test_a_worker_waits_for_a_store_to_come_back_but_not_for_bad_input(tmp_path):
    store, gone = Store.at(tmp_path), ServiceError("gone")
    with mock.patch("time.sleep") as sleep:
        assert _work(store, Piece("a", mock.Mock(side_effect=[gone] * 4 + [{"n": 1}])))[0] == {"n": 1}
        with pytest.raises(InputError):
            _work(store, Piece("b", mock.Mock(side_effect=[InputError("bad"), {}])))
        assert sum(call.args[0] for call in sleep.call_args_list) == 15
        with pytest.raises(ServiceError):
            _work(store, Piece("c", mock.Mock(side_effect=gone)))


@pytest.mark.skipif(not os.access("/proc/self/clear_refs", os.W_OK), reason="needs Linux")
def test_each_piece_has_its_own_cost_which_is_not_stored(tmp_path):
    def large(*_):
        until = time.process_time() + 0.1
        while time.process_time() < until:
            pass
        return {"n": len(b"x" * 200_000_000)}

    store = Store.at(tmp_path)
    gc.collect()
    _, dear = _work(store, Piece("large", large))
    _, cheap = _work(store, Piece("small", lambda *_: {}))
    assert dear.peak_bytes - cheap.peak_bytes == pytest.approx(200e6, rel=0.15)
    assert dear.core_seconds >= 0.1 > cheap.core_seconds
    assert store.read_json("large/done.json") == {"n": 200_000_000}


def test_a_ray_address_with_a_password_is_not_repeated():
    with pytest.raises(InputError, match="RAY_AUTH_TOKEN") as refusal:
        check_head("me:hunter2@127.0.0.1:1")
    assert "hunter2" not in str(refusal.value)


def test_a_cluster_without_workers_fails_the_run(tmp_path):
    with (
        mock.patch.dict("sys.modules", ray=mock.Mock(cluster_resources=dict, wait=lambda *_, **__: ([], []))),
        mock.patch("time.monotonic", partial(next, count(step=60))),
        pytest.raises(ServiceError, match="no worker for 60 minutes"),
    ):
        Workers(Store.at(tmp_path))._wait(["piece"])


@pytest.mark.slow
def test_a_stream_holds_only_the_pieces_in_flight_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(fanout, "IN_FLIGHT", 8)
    made = count()

    def piece(number):
        return Piece.keyed("number", number, lambda *_: {"square": number**2})

    with Workers(Store.at(tmp_path), limit=1) as workers:
        first = list(islice(workers.stream("Square", map(piece, made)), 20))
        assert [result["square"] for _, result in first] == [number**2 for number in range(20)]
        assert next(made) <= 20 + 1 + 8
        results = workers.run("Square", [piece(number) for number in [39, *range(40)]])
    assert [result["square"] for result in results] == [number**2 for number in [39, *range(40)]]
    assert workers.costs["Square"].pieces == 20
