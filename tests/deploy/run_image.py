"""Runs an unpacked image as an engine would: its own command, user, environment and health check."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

ROUTES = {"classification": "classify", "translation": "translate"}


def ask(route, body=None, content_type="application/json"):
    request = Request(f"http://127.0.0.1:8000{route}", body, {"content-type": content_type})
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
            if model["name"] == "en-es":
                check_detection_and_a_large_upload()
    finally:
        server.terminate()
    assert server.wait(60) == 0


def check_detection_and_a_large_upload():
    """Libraries like to put both in a temporary folder, and there is none."""
    assert ask("/detect", b'{"q": "Where is the station?"}')[0]["language"] == "en"
    part = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
    form = part + b"Hello.".ljust(2 * 2**20) + b"\r\n--edge--\r\n"
    print(ask("/translate_file?source=en&target=es", form, "multipart/form-data; boundary=edge"))


def states():
    try:
        return [model["state"] for model in ask("/v1/models")["models"]]
    except OSError:
        return []


if __name__ == "__main__":
    check(sys.argv[1], json.loads(Path(sys.argv[2]).read_text())["Docker"]["config"])
