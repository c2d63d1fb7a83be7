import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import lorestone
from lorestone import keyfile


def test_a_key_is_kept_where_only_its_owner_can_read_it():
    keyfile.set_key("embedder", "sk-1")
    assert keyfile.get_key("embedder") == "sk-1"
    assert os.name == "nt" or keyfile.key_path().stat().st_mode & 0o777 == 0o600
    keyfile.set_key("embedder", None)
    assert keyfile.key_names() == []


def test_the_environment_comes_first(monkeypatch):
    keyfile.set_key("my-server", "from the file")
    monkeypatch.setenv("LORESTONE_KEY_MY_SERVER", "from the environment")
    assert keyfile.get_key("my-server") == "from the environment"


def test_a_damaged_file_is_not_overwritten():
    keyfile.key_path().write_text('{"embedder": "sk-1"')
    with pytest.raises(lorestone.StorageError, match="Mend it"):
        keyfile.set_key("other", "sk-2")
    assert "sk-1" in keyfile.key_path().read_text()


def test_keys_that_are_set_at_once_are_all_kept():
    names = [f"server-{number:02}" for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(keyfile.set_key, names, names))
    assert keyfile.key_names() == names
