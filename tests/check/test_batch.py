import itertools
import json
import socket
import subprocess
import sys

import pytest

import crmrules
from crmrules import batch
from crmrules.traces import files


@pytest.fixture
def many(project, sending):
    lines = [json.dumps(sending(n % 200, f"t{n}")) for n in range(900)]
    lines[400] = lines[400][:40]
    (project / "many.jsonl").write_text("\n".join(lines))
    return "many.jsonl"


def test_jobs_give_the_same_output_in_the_same_order(check, many):
    alone, shared = check(many, "fail.json"), check(many, "fail.json", "--jobs", 2)
    assert len(alone.results) == 901
    assert (shared.stdout, shared.exit_code) == (alone.stdout, 2)


@pytest.mark.parametrize("jobs", [1, 2])
def test_only_a_bounded_part_of_the_input_is_read_ahead(many, jobs):
    counter = itertools.count()
    endless = (record for record, _ in zip(itertools.cycle(files.records([many])), counter))
    graded = batch.grade(crmrules.load("shop.crm"), endless, jobs=jobs)
    assert len(list(itertools.islice(graded, 500))) == 500
    graded.close()
    assert next(counter) <= 500 + (0 if jobs == 1 else 3500)


def test_a_missing_extra_gives_its_install_command(check, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = check("pass.json", "--scheduler", "tcp://127.0.0.1:0")
    assert result.exit_code == 2
    assert "crmrules[dask]" in result.stderr


def test_a_scheduler_that_does_not_answer_is_an_error(check, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(batch, "_PATIENCE", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        result = check("pass.json", "--scheduler", f"tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert result.exit_code == 2
    assert "cannot reach a Dask scheduler" in result.stderr


def test_a_cluster_gives_the_same_output_even_when_a_worker_is_killed(check, many, project):
    distributed = pytest.importorskip("distributed")
    psutil = pytest.importorskip("psutil")
    rules = crmrules.load("shop.crm")
    with distributed.LocalCluster(
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        n_workers=2,
        threads_per_worker=1,
        local_directory=str(project),
    ) as cluster:
        address = cluster.scheduler_address
        assert check(many, "--scheduler", address).stdout == check(many).stdout

        graded = batch.grade(rules, files.records([many]), scheduler=address)
        reports = list(itertools.islice(graded, 100))
        victim = psutil.Process(cluster.workers[0].pid)
        victim.kill()
        reports += graded
        assert not victim.is_running() or victim.status() == psutil.STATUS_ZOMBIE
    assert reports == list(batch.grade(rules, files.records([many])))


def test_workers_end_when_the_command_is_killed(project, sending):
    psutil = pytest.importorskip("psutil")
    words = ["check", "-", "--rules", "shop.crm", "--format", "json", "--jobs", "2"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", "crmrules", *words], **pipes) as command:
        command.stdin.write((json.dumps(sending(1)) + "\n").encode() * 50)
        command.stdin.flush()
        assert json.loads(command.stdout.readline())["verdict"] == "pass"
        assert psutil.Process(command.pid).children()
        command.kill()
        # The workers share the pipe, so it closes only when the last of them has gone.
        command.communicate(timeout=30)
