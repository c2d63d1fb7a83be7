import re
import socket
import subprocess
import sys

import httpx


def test_a_first_start_serves_the_sample_at_the_address_that_it_prints(codex, provider):
    command = [sys.executable, "-m", "lorestone", "serve", "--port", "0", "--upstream", provider.url]
    with subprocess.Popen(
        [*command, "--codex", codex.location], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(found[0] for line in process.stdout if (found := re.search(r"http\S+/v1$", line)))
            entry = next(each for each in codex.campaign().entries() if each.keys and not each.rules.constant)
            body = {"messages": [{"role": "user", "content": f"Tell me of {entry.keys[0]}."}]}
            assert httpx.post(f"{address}/chat/completions", json=body, timeout=60).status_code == 200
        finally:
            process.terminate()
    assert f"<{entry.title}>" in provider.last.text


def test_a_busy_port_is_one_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = cli("serve", "--port", port)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith(f"Port {port} is in use")


def test_an_upstream_that_is_no_address_is_refused_at_once(cli):
    result = cli("serve", "--port", 0, "--upstream", "openrouter")
    assert (result.returncode, result.stderr.split(",")[0]) == (1, "--upstream must be a base URL")
