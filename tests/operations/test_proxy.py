"""Two replicas behind HAProxy, which checks readiness and never retries."""

import itertools
from contextlib import ExitStack

from tests.support.releases import AnswerKey
from tests.support.server import serve, serve_command, wait_for
from tests.support.tools import daemon, free_port
from tests.support.traffic import Call, traffic

CALLS = [Call("/v1/classify", {"text": text}) for text in ("Zoe paid Max", "Max paid Zoe")]
CONFIG = """
defaults
    mode http
    retries 0
    timeout connect 60s
    timeout client 120s
    timeout server 120s
    timeout check 60s
listen orderguard
    bind 127.0.0.1:{port}
    balance roundrobin
    option httpchk GET /health/ready
    default-server check inter 200ms fall 1 rise 1
    server steady {steady}
    server restarted 127.0.0.1:{restarted}
"""


def test_a_replica_restarted_with_a_blind_model_gets_no_traffic(releases, tmp_path):
    answers, port, restarted = AnswerKey("sorter", releases, CALLS), free_port(), free_port()
    url, config = f"http://127.0.0.1:{port}", tmp_path / "haproxy.cfg"

    def replica(release, *options):
        return serve_command(f"sorter={releases[release]}", "--port", restarted, "--threads", 1, *options)

    with ExitStack() as stack:
        steady = stack.enter_context(serve({"sorter": releases["first"]}))
        old = stack.enter_context(replica("first", "--drain-delay", 5))
        config.write_text(
            CONFIG.format(port=port, steady=steady.base_url.netloc.decode(), restarted=restarted)
        )
        stack.enter_context(
            daemon("haproxy", "-db", "-f", config, log=tmp_path / "log", ready=f"{url}/health")
        )
        with traffic(url, itertools.cycle(CALLS), 20) as replies:
            wait_for(lambda: all(each.metric("orderguard_requests_total") for each in (steady, old)))
            old.process.terminate()
            assert old.process.wait(120) == 0
            new = stack.enter_context(replica("blind"))
            seen = len(replies)
            wait_for(lambda: len(replies) > seen + 30)
        assert new.get("/health").json()["models"][0]["state"] == "blocked"
        assert new.metric("orderguard_requests_total") is None
    assert answers.rejects(replies) == []
