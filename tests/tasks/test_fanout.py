from unittest import mock

import pytest

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece
from oceancarbon.tasks.fanout import _work


def test_a_worker_waits_for_a_store_to_come_back_but_not_for_bad_input(tmp_path):
    store, gone = Store.at(tmp_path), ServiceError("gone")
    with mock.patch("time.sleep") as sleep:
        assert _work(store, Piece("a", mock.Mock(side_effect=[gone] * 4 + [{"n": 1}]))) == {"n": 1}
        with pytest.raises(InputError):
            _work(store, Piece("b", mock.Mock(side_effect=[InputError("bad"), {}])))
        assert sum(call.args[0] for call in sleep.call_args_list) == 15
        with pytest.raises(ServiceError):
            _work(store, Piece("c", mock.Mock(side_effect=gone)))
