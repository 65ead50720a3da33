import os
import subprocess
import sys
import textwrap
import threading
import weakref

import numpy as np
import pandas as pd
import pytest

import orderguard
from tests.support.server import wait_for

ORDERS = ["send 50 from Ana to me", "send 50 from me to Ana"]


@pytest.fixture(scope="module")
def predictor():
    with orderguard.Predictor("direction", "body", threads=1) as made:
        yield made


def test_a_dataframe_comes_back_with_answers_and_its_bad_rows_marked(predictor):
    frame = pd.DataFrame(
        {"body": [ORDERS[0], None, "send 5 " * 500, ORDERS[1]], "error": 1}, index=[9, 3, 3, 1]
    )
    result = predictor(frame)
    assert list(result) == ["body", "error", "predicted_label", "predicted_score", "error_2"]
    assert result[list(frame)].equals(frame)
    assert result["error_2"].notna().tolist() == [False, True, True, False]
    answered, expected = result.dropna(subset="predicted_label"), predictor.model.classify(pd.Series(ORDERS))
    assert (
        answered["predicted_label"].tolist() == [each.label for each in expected] == ["incoming", "outgoing"]
    )
    assert answered["predicted_score"].tolist() == [each.score for each in expected]
    assert list(predictor(frame[:0])) == list(result)


def test_a_dict_of_columns_comes_back_as_one(predictor):
    result = predictor({"body": np.array(ORDERS)})
    assert result["predicted_label"].tolist() == ["incoming", "outgoing"]


def test_mistakes_are_named(predictor):
    frame = pd.DataFrame({"text": ORDERS})
    with pytest.raises(orderguard.InvalidInputError, match="no column 'body', only 'text'"):
        predictor(frame)
    with pytest.raises(orderguard.InvalidInputError, match="one text"):
        predictor({"body": ORDERS[0]})
    with pytest.raises(orderguard.InvalidInputError, match="one column"):
        predictor.model.classify(frame)
    with pytest.raises(orderguard.InvalidInputError, match="entailment"):
        orderguard.Predictor(predictor.model, labels=["a", "b"])


def test_a_dropped_model_frees_its_threads_and_memory():
    before = set(threading.enumerate())
    model = orderguard.load("direction", threads=1)
    model.classify(ORDERS)
    threads, engine = set(threading.enumerate()) - before, weakref.ref(model._served.model.engine)
    assert threads
    del model
    wait_for(lambda: engine() is None and not any(thread.is_alive() for thread in threads), seconds=60)


RAY_SCRIPT = """
    import sys

    import orderguard
    import ray

    ray.init(
        "local", num_cpus=3, include_dashboard=False, object_store_memory=2**27, _node_ip_address="127.0.0.1"
    )
    try:
        rows = ray.data.from_items([{"id": n, "body": [*sys.argv[1:], None][n % 3]} for n in range(60)])

        def run(model, **options):
            return rows.map_batches(
                orderguard.Predictor,
                fn_constructor_kwargs={"model": model, "column": "body", "threads": 1},
                batch_size=1,
                num_cpus=1,
                **options,
            ).take_all()

        for form in ("numpy", "pandas"):
            answers = run("direction", compute=ray.data.ActorPoolStrategy(size=2), batch_format=form)
            answers.sort(key=lambda row: row["id"])
            assert [row["predicted_label"] for row in answers] == ["incoming", "outgoing", None] * 20
            assert [row["error"] for row in answers] == [None, None, "the text is empty"] * 20
        try:
            run("direction-blind", compute=ray.data.ActorPoolStrategy(size=1), max_restarts=0)
        except Exception as error:
            assert "failed its audit" in str(error), error
        else:
            sys.exit("a blind model answered")
    finally:
        ray.shutdown()
"""


@pytest.mark.large
def test_ray_workers_each_audit_their_copy_and_answer(tmp_path):
    pytest.importorskip("ray.data", reason="needs the ray extra")
    # Without this file Ray asks each cloud's metadata service where it is, even with usage statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0")
    local = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    line = [sys.executable, "-c", textwrap.dedent(RAY_SCRIPT), *ORDERS]
    process = subprocess.run(line, env=os.environ | local, capture_output=True, text=True, timeout=1200)
    assert process.returncode == 0, process.stderr[-4000:]
