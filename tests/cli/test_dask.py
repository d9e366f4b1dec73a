"""A real cluster of two worker processes on the loopback address."""

import os
import signal
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from tests.clinic import clinic

FIT = "fit", "large.csv", "--target", "diabetes"


@pytest.fixture
def cluster(folder):
    X, y = clinic(6000)
    X.assign(diabetes=y).to_csv("large.csv", index=False)
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


@contextmanager
def a_busy_worker_is_killed(cluster):
    with Client(cluster, set_as_default=False) as client:
        processes = client.run(os.getpid)
    killed, done = [], threading.Event()

    def kill():
        while not killed and not done.is_set():
            for address, worker in list(cluster.scheduler.workers.items()):
                if worker.processing and not killed:
                    time.sleep(0.2)
                    os.kill(processes[address], signal.SIGKILL)
                    killed.append(address)
            time.sleep(0.002)

    killer = threading.Thread(target=kill)
    killer.start()
    try:
        yield
    finally:
        done.set()
        killer.join()
    assert killed


def test_the_model_file_is_that_of_threads_even_if_a_worker_dies(occamfit, cluster):
    dask = "--dask", cluster.scheduler_address
    occamfit(*FIT, "--model=forest", "-o", "threads.json")
    with a_busy_worker_is_killed(cluster):
        occamfit(*FIT, "--model=forest", "-o", "dask.json", *dask)
    assert Path("dask.json").read_bytes() == Path("threads.json").read_bytes()
    for work in "--objective=accuracy", "--model=auto":
        before = cluster.scheduler.n_tasks
        assert occamfit(*FIT, work, "--json", *dask).out == occamfit(*FIT, work, "--json").out
        assert cluster.scheduler.n_tasks > before


def test_parts_are_counted_on_the_cluster(occamfit, cluster):
    Path("parts").mkdir()
    for seed in range(4):
        X, y = clinic(seed=seed + 1)
        X.assign(diabetes=y).to_parquet(f"parts/{seed}.parquet")
    dask = "--dask", cluster.scheduler_address
    occamfit("certify", "model.json", "parts", "-o", "threads.json")
    with a_busy_worker_is_killed(cluster):
        occamfit("certify", "model.json", "parts", "-o", "dask.json", *dask)
    assert Path("dask.json").read_bytes() == Path("threads.json").read_bytes()
    assert "holds" in occamfit("verify", "dask.json", "parts", *dask).out
    audit = "audit", "model.json", "parts", "--by", "bmi", "--search", "--json"
    before = cluster.scheduler.n_tasks
    assert occamfit(*audit, *dask).out == occamfit(*audit).out
    assert cluster.scheduler.n_tasks > before
