"""What a container can and cannot do, on a real engine."""

import json
import subprocess

import pytest

import datajoust
from datajoust.data.submission import Submission
from datajoust.sandbox.keeper import keeper
from datajoust.sandbox.spec import HostFault
from tests.support import id_list, require_program, selection_folder
from tests.support.images import HONEST, closed_selection, loaded, tar_of, things_on


@pytest.fixture
def run(engine, tmp_path):
    """The result of a shell script on the practice task, and its log."""

    def evaluate(script, image=None, **limits):
        track, steps = datajoust.load(closed_selection(tmp_path / "pets", **limits)).track(), []
        result = track.evaluate_image(loaded(engine, script, **image or {}), "dev", watch=steps.append)
        return result, steps[-1].log.text()

    return evaluate


def test_a_container_has_no_network_no_privileges_and_two_places_to_write(run):
    script = f"""
        echo interfaces: $(ls /sys/class/net)
        echo user: $(id -u) $(id -G)
        grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status | tr -d '\t'
        for place in / /bin /input /.datajoust /data /etc /tmp /output; do
          if touch $place/.probe 2>/dev/null; then echo writable: $place; fi
        done
        cat /data/weights
        kill -9 1 2>/dev/null || echo the first process is out of reach
        {HONEST}"""
    _, log = run(script, {"User": "root", "Volumes": {"/data": {}}, "layers": [tar_of({"data/weights": b"kept\n"})]})
    assert log.splitlines() == [
        "interfaces: lo",
        "user: 65534 65534",
        f"CapEff:{'0' * 16}",
        f"CapBnd:{'0' * 16}",
        "NoNewPrivs:1",
        "writable: /tmp",
        "writable: /output",
        "kept",
        "the first process is out of reach",
    ]


def test_the_input_is_the_task_and_never_its_test_rows(engine, tmp_path):
    folder, steps = selection_folder(tmp_path / "pets", open_test=True), []
    track = datajoust.load(folder).track()
    result = track.evaluate_image(
        loaded(engine, f"echo $(ls -A /input); cat /input/task.json; {HONEST}"), watch=steps.append
    )
    names, _, description = steps[-1].log.text().partition("\n")
    assert names == "dev.csv dev.npy pool.csv pool.npy task.json"
    task = json.loads(description)
    assert task.pop("limits")["seconds"] == 600
    assert 0 <= task.pop("seed") < 2**31
    classes = ["cat", "dog", "owl"]
    assert task == {
        "benchmark": "selection",
        "task": "first",
        "objective": "classification",
        "budget": 30,
        "classes": classes,
        "labels": "given",
        "output": "first.csv",
    }
    assert result.metrics == track.evaluate(Submission("a.csv", id_list(range(12)))).metrics


def test_time_and_memory_are_the_runners_own_measurements(run):
    counting = "i=0; while [ $i -lt 99999 ]; do i=$((i+1)); done"
    script = f"sleep 1; head -c 60000000 /dev/zero > /tmp/held; rm /tmp/held; {counting}; {HONEST}"
    result, _ = run(script, cpus=0.5)
    assert 0.05 < result.usage.cpu_seconds < 0.6 * result.usage.wall_seconds > 0.6
    assert 57 <= result.usage.peak_memory_mb < 120
    assert (result.usage.cost_usd, result.machine.engine[:6], result.tasks["practice"].usage) == (
        None,
        "Docker",
        result.usage,
    )


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("exit 3", r"exit code 3 \[exit-code"),
        ("kill -9 -1; kill -9 $$", r"exit code 137 \[exit-code"),
        ("echo No module named numpy; exit 1", "must be in its image"),
        ("head -c 5000000 /dev/zero | cat > /dev/shm/a", "/dev/shm and"),
        ("true", "no-output"),
        ("echo p999 > /output/a.csv", r"not a valid answer \[invalid-output\]\npractice.csv, line 1: id \"p999\""),
        ("truncate -s 1000000000000 /output/a.csv", "more than 1 MB to /output"),
        ("i=0; while true; do i=$((i+1)); touch /output/$i; done", "more than 5 files"),
        ("cat /dev/zero > /tmp/a", "filled the 4 MB of /tmp"),
        (f"{HONEST}; ln /output/answer.csv /output/b", "holds a link"),
        ("mkfifo /output/a.csv", "not a regular file"),
        ("exec >&- 2>&-; sleep 100", "out-of-time"),
    ],
)
def test_endings(run, script, ending):
    with pytest.raises(datajoust.Rejected, match=ending):
        run(script, output_mb=1, output_files=5, tmp_mb=4, seconds=2 if "sleep" in script else 60)


@pytest.mark.parametrize(
    ("image", "ending"),
    [
        ({"Entrypoint": ["/absent"]}, "command cannot be started"),
        ({"Entrypoint": None}, "no-command"),
        ({"WorkingDir": "/bin/busybox"}, "cannot-start"),
        ({"architecture": "s390x"}, "is for linux/s390x"),
    ],
)
def test_images_that_cannot_run(run, image, ending):
    with pytest.raises(datajoust.Rejected, match=ending):
        run("true", image)


def test_a_method_that_brings_down_its_container_with_files_in_memory_is_at_fault(run):
    with pytest.raises(datajoust.Rejected, match="out-of-memory"):
        run("cat /dev/zero > /dev/shm/a", memory_mb=32)


def test_output_at_the_limits_and_a_long_log_are_fine(run, tmp_path):
    filling = "for i in 1 2 3; do touch /output/$i.log; done; head -c 1048000 /dev/zero > /output/4.log"
    result, log = run(f"seq 100000; printf '\\033[31mred\\0\\rnext'; {HONEST}; {filling}", output_mb=1, output_files=5)
    as_a_file = Submission("practice.csv", id_list(range(12)))
    assert result.score == datajoust.load(tmp_path / "pets").track().evaluate(as_a_file, "dev").score
    assert (log[:4], log[-15:], "left out" in log, len(log) < 101_000) == ("1\n2\n", "100000\nred\nnext", True, True)


def test_what_is_stopped_from_outside_is_removed(engine, tmp_path):
    def interrupt(step):
        if step.log.text():
            assert things_on(engine) > before
            raise KeyboardInterrupt

    name, track = loaded(engine, "echo started; sleep 100"), datajoust.load(closed_selection(tmp_path / "c")).track()
    before = things_on(engine)
    with pytest.raises(KeyboardInterrupt):
        track.evaluate_image(name, watch=interrupt)


def test_without_its_runner_a_container_still_ends(engine, tmp_path, monkeypatch):
    monkeypatch.setattr("datajoust.sandbox.runs.GRACE_SECONDS", -597)
    with pytest.raises(HostFault, match="stopped from outside"):
        datajoust.load(closed_selection(tmp_path / "c")).track().evaluate_image(loaded(engine, "sleep 100"))


@pytest.mark.parametrize(("architecture", "emulator"), [("amd64", "qemu-x86_64"), ("arm64", "qemu-aarch64")])
def test_the_keeper_sleeps_as_long_as_it_is_told_and_exits(tmp_path, architecture, emulator):
    (path := tmp_path / "keeper").touch(0o755)
    path.write_bytes(keeper(architecture, 0))
    assert subprocess.run([require_program(emulator), path], timeout=60).returncode == 0
    path.write_bytes(keeper(architecture, 2**16))
    with pytest.raises(subprocess.TimeoutExpired):
        subprocess.run([require_program(emulator), path], timeout=0.5)


def test_without_an_engine_the_command_says_so(folder, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    run = cli("evaluate", folder, "--image", "method")
    assert (run.code, run.err) == (
        1,
        "No Docker engine answers (No such file or directory). Start Docker, or set DOCKER_HOST.",
    )
    assert "either a SUBMISSION or --image" in cli("evaluate", folder).err
