import os
import subprocess
import sys

import pytest
from hypothesis import settings

from mcp_shim.home import Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, and the embedder that needs no download."""
    for name in [name for name in os.environ if name.startswith("FEEDBACK_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("FEEDBACK_BROKER_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("FEEDBACK_BROKER_EMBEDDER", "fast")
    return Home()


@pytest.fixture
def cli():
    """Run `feedback-broker` as a process of its own, and check how it exits."""

    def run(*arguments, exit_code=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "broker", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == exit_code, done.stdout + done.stderr
        return done

    return run
