import sys

import pytest

from lmkit import LmkitError
from lmkit.runtime.parallel import cluster

distributed = pytest.importorskip("distributed")


@pytest.fixture
def client():
    settings = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


def test_a_worker_with_other_software_is_named(client):
    client.run(lambda: sys.modules.update(lmkit=None))
    with pytest.raises(LmkitError, match=r"worker at tcp.* lacks lmkit"), cluster.connect(client):
        pass
    client.run(lambda: setattr(sys.modules["distributed"], "__version__", "2021.1"))
    with pytest.raises(LmkitError, match=r"runs Dask 2021\.1"), cluster.connect(client):
        pass


def test_the_death_of_the_last_worker_ends_the_wait(client, monkeypatch):
    def work():
        with cluster.connect(client) as connected:
            monkeypatch.setattr(cluster, "PATIENCE", 0.5)
            assert list(connected.in_order(abs, [-1, -2])) == [1, 2]
            client.sync(client.cluster.workers[0].close)
            list(connected.in_order(abs, [-3]))

    with pytest.raises(LmkitError, match="no worker"):
        work()
