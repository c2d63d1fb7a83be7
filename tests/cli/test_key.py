from lorestone import keyfile


def test_a_key_is_read_from_standard_input_and_a_spoilt_one_is_refused(cli):
    assert cli("key", "embedder", stdin="sk-hunter2\n").returncode == 0
    refused = cli("key", "embedder", stdin="sk-“hunter3”\n")
    assert (refused.returncode, "plain ASCII" in refused.stderr) == (1, True)
    assert keyfile.get_key("embedder") == "sk-hunter2"
