"""A user's installation, outside the checkout and with no torch."""

import subprocess
import sys
from pathlib import Path

from orderguard.runtime import kernels
from tests.support.server import serve_command

CHECKOUT = Path(__file__).parents[1]


def test_the_wheel_of_the_last_commit_serves_the_bundled_models_with_or_without_a_compiler(tmp_path):
    """pip builds this wheel for `pip install git+file://...` too."""
    pip, programs = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "environment" / "bin"
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+{CHECKOUT.as_uri()}"], check=True
    )
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run(
        [programs / "pip", "install", "--quiet", "--no-compile", *tmp_path.glob("*.whl")], check=True
    )
    assert not list(programs.parent.glob("lib/*/site-packages/torch*"))
    for library in kernels.libraries():
        assert list(programs.parent.glob(f"lib/*/site-packages/orderguard/runtime/kernels/{library.name}"))

    with serve_command("--threads", 1, command=[programs / "orderguard"], cwd=tmp_path) as client:
        translated = client.post("/v1/translate", json={"text": "The dog is big."}).json()
        assert translated["translations"][0]["text"] == "El perro es grande."
        classified = client.post("/v1/classify", json={"text": "send 50 from Ana to me"}).json()
        assert classified["results"][0]["label"] == "incoming"
        assert client.get("/").status_code == client.get("/health").status_code == 200
        assert ("more slowly" in client.log.read_text()) == (not kernels.libraries())

    # Without build isolation, pip fetches no compiler.
    subprocess.run([programs / "pip", "install", "--quiet", "--no-compile", "hatchling"], check=True)
    again = "--quiet", "--no-compile", "--no-build-isolation", "--no-deps", "--force-reinstall"
    subprocess.run([programs / "pip", "install", *again, f"git+{CHECKOUT.as_uri()}"], check=True)
    assert not list(programs.parent.glob("lib/*/site-packages/orderguard/runtime/kernels/*.so"))
    with serve_command("--threads", 1, command=[programs / "orderguard"], cwd=tmp_path) as client:
        translated = client.post("/v1/translate", json={"text": "The dog is big."}).json()
        assert translated["translations"][0]["text"] == "El perro es grande."
        assert client.log.read_text().count("int8 models run more slowly here") == 1
