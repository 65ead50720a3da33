"""`orderguard bench`, as its user runs it."""

import json

import pytest

from orderguard.bench.agreement import compare
from orderguard.inference.loading import open_model
from tests.support.server import run_command


def bench(*arguments):
    return run_command("bench", *arguments, "--seconds", 0.2, "--threads", 2)


def test_on_the_cpu_it_measures_a_users_own_texts(tmp_path):
    (tmp_path / "texts.csv").write_text("id,message\n1,send 50 from Ana to me\n2,pay me\n")
    done = bench(
        "direction", "--device", "cpu", "--texts", tmp_path / "texts.csv", "--column", "message", "--json"
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["verdict"], found["agreement"], found["nodes_on_cpu"], found["texts"]) == (
        "pass",
        None,
        {},
        2,
    )
    assert [load["callers"] for load in found["loads"]] == [1, 8, 64]
    for load in found["loads"]:
        assert load["requests"] >= load["callers"]
        assert 0 < load["p50_ms"] <= load["p99_ms"]
        # Little's law: no more requests are under way than there are callers, and half take p50 or longer.
        assert 0 < load["texts_per_second"] * load["p50_ms"] / 1000 <= 2 * load["callers"]
        assert 50 < load["peak_memory_mb"] < 2000


def test_on_webgpu_it_compares_with_the_cpu_and_names_the_nodes_that_fell_back(webgpu):
    done = bench("direction", "--device", "webgpu")
    assert done.returncode == 0, done.stdout + done.stderr
    for said in ("WebGpuExecutionProvider", "Audit: pass", "agree with the CPU's", " Shape", "\n| 64 | "):
        assert said in done.stdout


def test_a_translator_takes_its_first_direction():
    done = bench("en-es", "--device", "cpu")
    assert done.returncode == 0, done.stderr
    assert "en-es (translation, int8" in done.stdout


def test_a_model_that_fails_its_audit_is_measured_and_exits_1():
    done = bench("direction-blind", "--device", "cpu")
    assert done.returncode == 1
    assert "Audit: fail" in done.stdout
    assert "\n| 64 | " in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["./nothing"], "nothing"),
        (["direction", "--device", "cuda:63"], "cannot use --device cuda:63"),
        (["direction", "--target", "de"], "--source and --target are only for a translator"),
        (["http://localhost:1/embed"], "takes no URL"),
    ],
)
def test_what_cannot_run_exits_2_with_its_cause(arguments, cause):
    done = bench(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_text_that_the_server_refuses_is_named(tmp_path):
    (tmp_path / "texts.txt").write_text("pay me\ntoo long " + "word " * 900)
    done = bench("direction", "--device", "cpu", "--texts", tmp_path / "texts.txt")
    assert (done.returncode, done.stdout) == (2, "")
    assert '"too long word' in done.stderr


@pytest.mark.parametrize("family", ["bert", "t5"])
def test_a_device_agrees_with_the_cpu_on_the_same_files_and_not_on_others(webgpu, built, family):
    on_gpu = open_model(built(family), device=webgpu)
    assert compare(on_gpu, open_model(built(family))).agrees
    # int8's rounding stands in for a device that computes wrongly.
    assert not compare(on_gpu, open_model(built(family, "int8"))).agrees
