"""The outside programs that tests drive. `.ci/install-tools` installs them."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from orderguard.settings import SOFTWARE_GPU
from tests.support.server import wait_for

INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "orderguard-tools", "bin")


def tool(name):
    """Its path. Without it the test skips; in CI it fails."""
    found = shutil.which(name) or shutil.which(name, path=f"{INSTALLED}{os.pathsep}/usr/sbin")
    if not found:
        missing(name)
    return found


def missing(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing: run .ci/install-tools")


def software_gpu():
    """The environment variables under which `--device webgpu` takes the software Vulkan driver."""
    drivers = list(INSTALLED.parent.glob("vulkan/share/vulkan/icd.d/lvp_icd.*.json"))
    if not drivers:
        missing("a software Vulkan driver")
    return {"VK_ICD_FILENAMES": str(drivers[0]), SOFTWARE_GPU: "1"}


def run_tool(name, *arguments, **options):
    """What it printed. It must succeed."""
    command = [tool(name), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def daemon(name, *arguments, log, ready, **client_options):
    """Runs it until the end. Yields once a GET of the URL `ready` gives 200."""
    with log.open("w") as output, httpx.Client(trust_env=False, timeout=60, **client_options) as client:
        process = subprocess.Popen([tool(name), *map(str, arguments)], stdout=output, stderr=output)

        def answers():
            assert process.poll() is None, log.read_text()[-4000:]
            try:
                return client.get(ready).status_code == 200
            except httpx.TransportError:
                return False

        try:
            wait_for(answers, seconds=600, pause=0.25)
            yield process
        finally:
            process.kill()
            process.wait()
