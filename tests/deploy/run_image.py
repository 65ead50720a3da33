"""Runs an unpacked image as an engine would: its own command, user, environment and health check."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

ROUTES = {"classification": "classify", "translation": "translate"}


def ask(route, body=None):
    request = Request(f"http://127.0.0.1:8000{route}", body, {"content-type": "application/json"})
    return json.load(build_opener(ProxyHandler({})).open(request, timeout=120))


def check(root, config):
    def start(*command):
        environment = dict(entry.split("=", 1) for entry in config["Env"])
        return subprocess.Popen(
            [shutil.which("chroot"), f"--userspec={config['User']}", root, *command], env=environment
        )

    health_check = config["Healthcheck"]["Test"][1:]
    assert config["User"].split(":")[0] not in ("", "0", "root")
    assert start("sh", "-c", "touch /tmp/file 2>/dev/null").wait() != 0
    assert not any(Path(root).glob("opt/orderguard/lib/*/site-packages/torch"))
    quiet = ["sh", "-c", '"$@" 2>/dev/null', "-"]
    assert start(*quiet, *health_check).wait() != 0
    server = start(*config["Entrypoint"], *config["Cmd"])
    try:
        while start(*quiet, *health_check).wait():
            assert server.poll() is None
            assert "blocked" not in states()
            time.sleep(2)
        for model in ask("/v1/models")["models"]:
            body = {"model": model["name"], "text": "Send the money from Ana to me."}
            print(ask(f"/v1/{ROUTES[model['task']]}", json.dumps(body).encode()))
    finally:
        server.terminate()
    assert server.wait(60) == 0


def states():
    try:
        return [model["state"] for model in ask("/v1/models")["models"]]
    except OSError:
        return []


if __name__ == "__main__":
    check(sys.argv[1], json.loads(Path(sys.argv[2]).read_text())["Docker"]["config"])
