"""The listener for phones. A second loopback address stands in for the local network."""

import time

import httpx
import pytest

from lorestone.server import phone
from tests.support.server import serving


@pytest.fixture(autouse=True)
def network(monkeypatch):
    monkeypatch.setattr(phone, "local_address", lambda: "127.0.0.2")


def status(address):
    try:
        return httpx.get(address, trust_env=False).status_code
    except httpx.TransportError:
        return None


def test_a_phone_needs_its_token_and_stays_in_until_it_is_shut_out(codex, campaign):
    with serving(codex.location) as server:
        assert server.get("/api/phone").json()["address"] == ""
        given = server.post("/api/phone").json()
        assert given["qr_code"].startswith("data:image/svg+xml")
        assert status(f"{given['address']}/api/campaigns") == 401
        assert status(f"{given['link']}api/campaigns") == 200
        assert server.get("/api/campaigns").status_code == 200
    token = given["link"].removeprefix(given["address"])
    with serving(codex.location) as server:
        link = server.get("/api/phone").json()["address"] + token
        assert status(f"{link}api/campaigns") == 200
        server.delete("/api/phone")
        assert status(f"{link}api/campaigns") in (401, None)
        deadline = time.monotonic() + 10
        while status(link) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert status(link) is None and codex.tokens() == []
