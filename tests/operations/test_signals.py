"""The real command under load: SIGHUP swaps, SIGTERM drains, and the JSON log tells of both."""

import itertools
import json
import signal

from tests.support.engines import stalled, wait_for_queue
from tests.support.releases import AnswerKey, point
from tests.support.server import serve, serve_command, wait_for
from tests.support.traffic import Call, traffic

CALLS = [Call("/v1/classify", {"text": ["Zoe paid Max"] * count}) for count in (1, 2, 20)]


def test_a_swap_and_a_drain_under_load_lose_nothing(releases, tmp_path):
    answers, link = AnswerKey("sorter", releases, CALLS), point(tmp_path / "current", releases["first"])
    options = ["--drain-delay", 3600, "--log-format", "json", "--threads", 1]
    with serve_command(f"sorter={link}", *options) as server:
        with traffic(server.url, itertools.cycle(CALLS), 15) as replies:
            wait_for(lambda: replies)
            for release, result in [("blind", "refused"), ("second", "swapped")]:
                point(link, releases[release])
                server.process.send_signal(signal.SIGHUP)
                wait_for(lambda result=result: server.metric("orderguard_reloads_total", result=result))
            server.process.terminate()
            wait_for(lambda: server.get("/health/ready").status_code == 503)
            assert server.get("/health/live").status_code == 200
            wait_for(
                lambda: server.post("/v1/classify", json=CALLS[0].body).headers.get("connection") == "close"
            )
            seen = len(replies)
            wait_for(lambda: len(replies) > seen + 10)
        server.process.send_signal(signal.SIGINT)  # Ends the delay, whose own end test_proxy.py waits for.
        assert server.process.wait(120) == 0
        log = server.log.read_text()
    assert answers.rejects(replies) == []
    assert len({reply.json()["digest"] for reply in replies}) == 2

    lines = [json.loads(line) for line in log.splitlines()]
    requests = [line for line in lines if line["message"] == "request"]
    assert len({line["request_id"] for line in requests}) == len(requests) > len(replies)
    assert {(line["model"], line["route"], line["code"]) for line in requests} == {
        ("sorter", "/v1/classify", 200)
    }
    assert any("was not swapped" in line["message"] for line in lines)
    assert "Zoe paid Max" not in log


def test_accepted_requests_are_answered_after_the_port_has_closed(releases):
    with serve({"sorter": releases["first"]}) as client:
        with stalled(client, "sorter") as send:
            replies = [send("a cat") for _ in range(5)]
            wait_for_queue(client, "sorter", 5)
            client.server.handle_exit(signal.SIGTERM, None)
            wait_for(lambda: not client.server.servers[0].is_serving())
            assert not any(reply.done() for reply in replies)
        assert [reply.result().status_code for reply in replies] == [200] * 5


def test_ctrl_c_skips_the_drain_delay_even_while_loading(releases):
    with serve_command(releases["first"], "--drain-delay", 3600, wait=False) as server:
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(120) == 0
        assert "Traceback" not in server.log.read_text()
