"""Other people's servers, each on a free loopback port for as long as a test needs it."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import httpx
import pytest

CONTEXT = 2048


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def find_program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


@contextmanager
def started(command, ready, **options):
    """Until the block ends. It has started when the address `ready` answers 200."""
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log, **options) as run:
        try:
            if not _comes_up(ready, run):
                log.seek(0)
                raise RuntimeError(
                    f"{command[0]} didn't start:\n{log.read()[-2000:].decode(errors='replace')}"
                )
            yield
        finally:
            # Asked first, so that it ends its own children.
            run.terminate()
            with suppress(subprocess.TimeoutExpired):
                run.wait(5)
            run.kill()


@contextmanager
def llama_cpp(*options, model=None, context=CONTEXT):
    """Gives its base URL. The model is the smallest, unless a GGUF file is given."""
    from tests.support.small_model import smallest

    program, port = find_program("llama-server"), free_port()
    command = [program, "--model", model or smallest(), "--alias", "small", "--port", str(port)]
    command += ["--ctx-size", str(context), "--parallel", "1", "--threads", "1", "--no-webui", *options]
    with started(command, f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def ollama(folder):
    """Gives its base URL. It has the smallest model, as `small`, and keeps its files in `folder`."""
    from tests.support.small_model import smallest

    program, host = find_program("ollama"), f"127.0.0.1:{free_port()}"
    own = {"HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_MODELS": str(folder / "models")}
    env = os.environ | own | {"OLLAMA_CONTEXT_LENGTH": str(CONTEXT), "OLLAMA_NO_CLOUD": "1"}
    (folder / "Modelfile").write_text(f"FROM {smallest()}\nPARAMETER num_thread 1\n")
    with started([program, "serve"], f"http://{host}/api/version", env=env):
        subprocess.run([program, "create", "small"], cwd=folder, env=env, check=True, capture_output=True)
        yield f"http://{host}/v1"


@contextmanager
def lorestone_serve(upstream):
    """The real command, on a new codex with the sample campaign. Gives an HTTP client for it."""
    address = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "lorestone", "serve", "--port", str(port), "--upstream", upstream]
    with (
        started(command, f"{address}/healthz"),
        httpx.Client(base_url=address, timeout=600, trust_env=False) as client,
    ):
        yield client


def _comes_up(address, process):
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(address, trust_env=False, verify=False).status_code == 200:
                return True
        time.sleep(0.1)
    return False
