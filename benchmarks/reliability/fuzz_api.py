"""Every REST route, with what schemathesis makes of its schema, fitting and not. None may answer 500.

python -m benchmarks.reliability.fuzz_api [--examples 50] [--database sqlite] [--only TEXT]

The server can call no address but a scripted model, and is given no path but that of a vault made here.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import httpx
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from benchmarks.markdown import machine, print_header, print_row
from benchmarks.reliability.places import add_database_option, open_without_embedder, places
from benchmarks.reliability.serving import served
from tests.support.provider import Provider

# It never ends.
_LEFT_OUT = "/controller/events"
_REAL = 0.85


def furnish(location, client, provider, vault):
    """A world whose names and ids the routes can be given, so that they get past their look-ups."""
    with open_without_embedder(location) as codex:
        codex.connect("scripted", url=provider.url, model="scripted")
        campaign = codex.campaign(f"world-{uuid4().hex}", create=True)
        tracker = campaign.memory.add_tracker("Purse", [{"name": "coin", "type": "number"}])
        marrow = {"title": "Marrow", "content": "Rows.", "category": "People"}
        [written] = campaign.memory.call("record_lore", marrow).written
        campaign.memory.call("flag_lore", {"title": "The king", "reason": "Unknown."})
        if not codex.vaults():
            campaign.add_vault(vault)
        own = f"/api/campaigns/{campaign.name}"
        client.post(
            f"/c/{campaign.name}/v1/chat/completions", json={"messages": [{"role": "user", "content": "Hm."}]}
        )
        [trace] = client.get(f"{own}/traces").json()
        return {
            "campaign": [campaign.name],
            "book": [tracker.book_id],
            "node": ["People"],
            "vault": [codex.vaults()[0].name],
            "name": ["scripted", *(tool.name for tool in campaign.memory.tools())],
            "item_id": [campaign.inbox.items()[0].id],
            "chat_id": [trace["chat_id"]],
            "trace_id": [trace["id"]],
            "conversation_id": [client.post(f"{own}/librarian", json={}).json().get("id", "none")],
            **{name: [tracker.id, written.entry_id] for name in ("entry_id", "entry")},
        }


def fuzz(operation, mode, examples, real, vault, statuses, faults):
    dice = random.Random(0)

    @settings(
        max_examples=examples,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def attempt(case):
        for given_names in (case.path_parameters or {}, case.query or {}):
            for name in given_names.keys() & real.keys():
                given_names[name] = (
                    quote(dice.choice(real[name])) if dice.random() < _REAL else given_names[name]
                )
        if isinstance(case.body, dict) and isinstance(case.body.get("location"), str):
            case.body["location"] = str(vault)
        status = case.call(timeout=60).status_code
        statuses[f"{status // 100}xx" if status < 500 else status] += 1
        if status == 500:
            faults.setdefault(operation.label, case.as_curl_command())

    try:
        attempt()
    except (Unsatisfiable, schemathesis.core.control.SkipTest):
        # A route that takes nothing can't be given anything wrong.
        assert mode is GenerationMode.NEGATIVE


def run(location, examples, only=""):
    statuses, faults = Counter(), {}
    open_without_embedder(location).close()
    with (
        Provider() as provider,
        served(location, provider.url) as server,
        tempfile.TemporaryDirectory() as vault,
    ):
        Path(vault, "Vesk.md").write_text("An abbey.")
        schema = schemathesis.openapi.from_url(f"{server.address}/openapi.json")
        every = (each.ok() for each in schema.get_all_operations())
        operations = [each for each in every if only in each.label and _LEFT_OUT not in each.label]
        with httpx.Client(base_url=server.address, trust_env=False, timeout=60) as client:
            for operation in operations:
                real = furnish(location, client, provider, vault)
                for mode in GenerationMode:
                    fuzz(operation, mode, examples, real, vault, statuses, faults)
        log = server.log()
    for label, command in faults.items():
        print(f"{label}: {command[:600]}", file=sys.stderr)
    print(log if faults else "", file=sys.stderr, end="")
    figures = {"routes": len(operations), "requests": statuses.total()}
    return figures | {str(each): statuses[each] for each in ("2xx", "4xx", 502, 503, 500)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--examples", type=int, default=50, help="for each route, fitting and not")
    parser.add_argument("--only", default="", help="the routes with this in their method or path")
    add_database_option(parser)
    arguments = parser.parse_args()
    print(f"{machine()}\n")
    failed = []
    for database in arguments.database:
        with places(database) as new_location:
            figures = run(new_location(), arguments.examples, arguments.only)
        if not failed:
            print_header("database", *figures)
        print_row(database, *figures.values())
        failed.append(figures["500"])
    sys.exit(any(failed))


if __name__ == "__main__":
    main()
