"""A real Dask scheduler and two worker processes, on loopback."""

import socket
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from analysis.comparison import pools
from analysis.comparison.leaderboard import Ranking
from analysis.comparison.pools import Cluster, Cores
from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from analysis.regressors.forest import Forest
from tests.comparison.soils import Dies, simulated, small_comparison
from tests.conftest import ROOT

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
WORKER = f"""
import asyncio, sys, distributed
async def serve():
    worker = await distributed.Worker(sys.argv[1], nthreads=1, local_directory=sys.argv[2], **{LOOPBACK})
    await worker.finished()
asyncio.run(serve())
"""


@pytest.fixture
def scheduler():
    with distributed.SpecCluster(scheduler={"cls": distributed.Scheduler, "options": LOOPBACK}) as cluster:
        yield cluster


@pytest.fixture
def workers(scheduler, tmp_path):
    command = [sys.executable, "-c", WORKER, scheduler.scheduler_address, tmp_path]
    processes = [subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) for _ in range(2)]
    try:
        scheduler.wait_for_workers(2, timeout=120)
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_losing_a_worker_in_mid_run_changes_no_result(scheduler, workers, tmp_path):
    def run(pool):
        comparison = small_comparison(simulated(100), "plsr", "pcr", "cubist", "lasso")
        dies = replace(comparison.candidates[0], regressor=Dies(mark=str(tmp_path / "died")))
        forest = replace(comparison.candidates[0], regressor=Forest(trees=25))
        comparison.candidates = (*comparison.candidates[:6], dies, *comparison.candidates[6::3], forest)
        with closing(pool):
            return [row.as_json() for row in comparison.run(Ranking(), pool, {}, SILENT).rows]

    on_cluster = run(Cluster(scheduler.scheduler_address))
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert len(on_cluster) == 10 and not any(row["failure"] for row in on_cluster)
    assert on_cluster == run(Cores(1))


def test_an_empty_cluster_is_waited_for_and_a_lost_one_is_reported(scheduler, monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_S", 1)

    def close_scheduler(fraction, text):
        if text.startswith("Waiting for a worker") and scheduler.status.name == "running":
            scheduler.close()

    with (
        closing(Cluster(scheduler.scheduler_address)) as pool,
        pytest.raises(UserError, match="stopped working"),
    ):
        small_comparison(simulated(), "plsr").run(Ranking(), pool, {}, Progress(close_scheduler))


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "127.0.0.1:x"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(UserError, match="An address looks like"):
        Cluster(address)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_port_that_is_no_scheduler_is_named(monkeypatch, is_open):
    monkeypatch.setattr(pools, "CONNECT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if is_open:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UserError, match=f"No Dask scheduler answers at {address}"):
            Cluster(address)
