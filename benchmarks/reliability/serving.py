"""`lorestone serve` in a process of its own, which can reach no address but those that it is given."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx

from tests.support.shared import PROJECT


@contextmanager
def served(location, upstream):
    """Gives its `address`, its `megabytes()` in memory, and its `log()`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", __name__, "serve", "--codex", location, "--port", str(port)]
    environment = os.environ | {"LORESTONE_UPSTREAM": upstream, "PYTHONPATH": str(PROJECT)}
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("wb") as file:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file)
        try:
            _wait_for(address := f"http://127.0.0.1:{port}", process)
            yield SimpleNamespace(address=address, megabytes=lambda: _megabytes(process), log=log.read_text)
        finally:
            process.terminate()
            process.wait()


def _wait_for(address, process):
    while process.poll() is None:
        with suppress(httpx.TransportError):
            if httpx.get(f"{address}/healthz", trust_env=False).status_code == 200:
                return
        time.sleep(0.1)
    raise SystemExit("The server didn't start.")


def _megabytes(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


def _keep_in(event, arguments):
    """A fuzzer makes up addresses, and none of them may be called."""
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise socket.gaierror("This server looks up no name.")
    if event == "socket.connect" and arguments[1][:2] != _UPSTREAM:
        raise ConnectionRefusedError("This server calls its upstream alone.")


if __name__ == "__main__":
    from lorestone.cli import main

    _UPSTREAM = "127.0.0.1", urlsplit(os.environ["LORESTONE_UPSTREAM"]).port
    sys.addaudithook(_keep_in)
    main()
