"""`promote.sh`, run with the real aws CLI against a stand-in for DynamoDB on loopback."""

import io
import json
import os
import shutil
import subprocess
import threading

import pytest

pytestmark = pytest.mark.skipif(
    not (shutil.which("aws") and shutil.which("sh")), reason="needs the aws CLI and sh"
)

AWKWARD = 'It\'s "so".\nITEMS\n$(touch run) `touch run` $HOME \\n %s 誓い PutRequest'


class Dynamo:
    """Moto, which leaves the last item of a batch unprocessed as many times as it is told to."""

    def __init__(self):
        from moto.server import create_backend_app

        self.moto, self.throttles = create_backend_app("dynamodb"), 0

    def __call__(self, environ, start_response):
        if not (self.throttles and environ.get("HTTP_X_AMZ_TARGET", "").endswith("BatchWriteItem")):
            return self.moto(environ, start_response)
        self.throttles -= 1
        asked = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        left = {table: [requests.pop()] for table, requests in asked["RequestItems"].items()}
        if any(asked["RequestItems"].values()):
            body = json.dumps(asked).encode()
            list(
                self.moto(
                    environ | {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))},
                    lambda *_: None,
                )
            )
        start_response("200 OK", [("Content-Type", "application/x-amz-json-1.0")])
        return [json.dumps({"UnprocessedItems": left}).encode()]


@pytest.fixture
def dynamo(tmp_path):
    from werkzeug.serving import make_server

    server = make_server("127.0.0.1", 0, app := Dynamo())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
        "PROMOTE_TRIES": "2",
    }
    # An old CLI ignores AWS_ENDPOINT_URL and would call Amazon, so each call is given the endpoint as well.
    (wrapper := tmp_path / "aws").write_text(
        f'#!/bin/sh\nexec "{shutil.which("aws")}" --endpoint-url "$AWS_ENDPOINT_URL" "$@"\n'
    )
    wrapper.chmod(0o700)
    environment["PATH"] = f"{tmp_path}{os.pathsep}{environment['PATH']}"
    app.run = lambda *command: subprocess.run(
        ["sh", *command], env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    yield app
    server.shutdown()


def test_every_entry_arrives_as_written_though_some_are_left_unprocessed(campaign, dynamo, tmp_path):
    written = {campaign.record(f"$(touch run) {number}", AWKWARD, tags=["'"]).id for number in range(26)}
    campaign.export_file(tmp_path / "promote.sh", "dynamodb")
    dynamo.throttles = 1
    assert dynamo.run("promote.sh", "lore").stdout == "Wrote 26 entries to lore.\n"
    items = json.loads(
        dynamo.run("aws", "dynamodb", "scan", "--table-name", "lore", "--output", "json").stdout
    )["Items"]
    assert {item["id"]["S"]: item["content"]["S"] for item in items} == dict.fromkeys(written, AWKWARD)
    assert (dynamo.throttles, (tmp_path / "run").exists()) == (0, False)


def test_it_fails_while_items_remain_and_can_be_run_again(campaign, dynamo, tmp_path):
    campaign.record("Oath", "We swore.")
    campaign.export_file(tmp_path / "promote.sh", "dynamodb")
    dynamo.throttles = 2
    failed = dynamo.run("promote.sh")
    assert (failed.returncode, failed.stdout, "unprocessed after 2 tries" in failed.stderr) == (1, "", True)
    assert dynamo.run("promote.sh").returncode == 0
