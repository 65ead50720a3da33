import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import orderguard
from orderguard.settings import Settings

ORDERS = ["send 50 from Ana to me", "send 50 from me to Ana"]


@pytest.fixture(scope="module")
def direction():
    with orderguard.load("direction", threads=1) as model:
        yield model


def test_one_text_gets_one_answer_and_several_get_a_list(direction):
    one, several = direction.classify(ORDERS[0]), direction.classify(iter(ORDERS))
    assert isinstance(one, orderguard.Classification)
    assert one.label == several[0].label != several[1].label
    assert direction.report.verdict == "pass" and one.label in direction.profile.labels


def test_a_servers_limits_do_not_apply_and_progress_is_told(direction):
    count, shares = Settings().max_queue + 1, []
    assert len(direction.classify(["send 5"] * count, progress=shares.append)) == count
    assert shares == sorted(shares) and shares[-1] == 1


def test_it_works_from_threads_and_inside_an_event_loop(direction):
    async def in_a_notebook():
        return direction.classify(ORDERS)

    labels = [result.label for result in asyncio.run(in_a_notebook())]
    with ThreadPoolExecutor(8) as pool:
        assert [result.label for result in pool.map(direction.classify, ORDERS * 8)] == labels * 8


def test_bad_calls(direction):
    with pytest.raises(orderguard.InvalidInputError, match="text 1 is a float"):
        direction.classify(["a", float("nan")])
    with pytest.raises(orderguard.InvalidInputError, match="direction is a classification model"):
        direction.translate("Hi")
    with pytest.raises(orderguard.ModelError, match="no model folder"):
        orderguard.load("/no/such/folder")


def test_a_blind_model_is_refused_unless_allowed():
    with pytest.raises(orderguard.AuditFailedError, match="order-blind"):
        orderguard.load("direction-blind", threads=1)
    with orderguard.load("direction-blind", threads=1, on_fail="warn") as blind:
        first, second = blind.classify(ORDERS)
        assert (blind.report.verdict, first.label) == ("fail", second.label)
    with pytest.raises(orderguard.OrderguardError, match="closed"):
        blind.classify(ORDERS)
    blind.close()


def test_a_built_model_needs_neither_onnx_ir_nor_a_detected_encoding(built):
    script = (
        "import sys, chardet; chardet.detect = None; import orderguard.cli, orderguard.api.server; "
        f"orderguard.load({str(built('bert'))!r}).close(); sys.exit('onnx_ir' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_package_alone_imports_no_onnx_runtime():
    script = "import sys, orderguard.testing; orderguard.ModelError; sys.exit('onnxruntime' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
