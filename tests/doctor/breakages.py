"""A sound world, and for each of the doctor's checks a way to break it."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import psycopg
import pytest
from propcache.api import cached_property

import lorestone
from lorestone import keyfile
from lorestone.core.inbox import Proposal
from lorestone.inbox import queue
from lorestone.store import vectors
from tests.support.models import Says
from tests.support.played import Played
from tests.support.provider import as_json
from tests.support.server import serving
from tests.vault.notes import TIDE, edit, put

THINGS = ["anchor", "bell", "chart", "dinghy", "eel", "flag", "gull", "hawser", "inlet"]


@dataclass
class World:
    codex: lorestone.Codex
    campaign: lorestone.Campaign
    request: pytest.FixtureRequest

    def __getattr__(self, name):
        return self.request.getfixturevalue(name)

    def sql(self, statement, *values):
        """As another program would, with no foreign keys."""
        if self.codex.path:
            connection = sqlite3.connect(self.codex.path)
        else:
            connection = psycopg.connect(self.codex.location, options="-c session_replication_role=replica")
            statement = statement.replace("?", "%s")
        with closing(connection), connection:
            cursor = connection.execute(statement, values)
            rows = cursor.fetchall() if cursor.description else []
            if not statement.startswith("SELECT") and "counter" not in statement:
                connection.execute("UPDATE counter SET value = value + 1")
        return rows

    def book(self, name, *titles):
        entries = {
            str(at): {"uid": at, "key": [title], "comment": title, "content": f"All about the {title}."}
            for at, title in enumerate(titles)
        }
        (path := self.tmp_path / f"{name}.json").write_text(json.dumps({"entries": entries}))
        self.campaign.import_file(path)

    @cached_property
    def nodes(self):
        tree = self.campaign.tree()
        return tree.create("Places").node_id, tree.create("Inns", parent="Places").node_id

    def vault(self, **notes):
        root = put(self.tmp_path / "Harbour", {"Tide.md": TIDE} | {f"{k}.md": v for k, v in notes.items()})
        self.campaign.add_vault(root, writable=True)
        return root

    def store_vectors(self, digests, value=0.5):
        with self.codex._runtime.database.write() as connection:
            vectors.save(connection, "some model", dict.fromkeys(digests, np.full((1, 4), value, np.float16)))

    def found(self, check):
        return self.codex.doctor(only=[check]).symptoms

    def lore(self):
        return (
            [self.sql(f"SELECT * FROM {table} ORDER BY 1, 2") for table in _TABLES],
            self.sql("SELECT id, filed, pinned FROM entries ORDER BY id"),
            self.sql("SELECT id, head_id FROM chats ORDER BY id"),
        )


_TABLES = ("nodes", "settings", "attachments", "turns", "tree_edits")
BREAKS = {}


def breaks(subject, cause, fix=None):
    """`fix` is `undoable`, or `derived` where it only remakes what follows from the rest."""

    def register(function):
        BREAKS[function.__name__.replace("_", "-")] = function, subject, cause, fix

    return register


@breaks("test.codex", "missing from index ix_entries_changed")
def damaged_database(w):
    if not w.codex.path:
        pytest.skip("A server watches over its own files.")
    with closing(sqlite3.connect(w.codex.path)) as connection:
        connection.executescript("""
            PRAGMA writable_schema=ON;
            UPDATE sqlite_master SET sql = replace(sql, '(changed)', '(book_id)')
            WHERE name = 'ix_entries_changed';
            PRAGMA schema_version=9999;""")


@breaks("test.codex", "lacks jobs.result, repairs")
def missing_column(w):
    w.sql("ALTER TABLE jobs DROP COLUMN result")
    w.sql("DROP TABLE repairs")


@breaks("turns", "missing chats: 2")
def dangling_rows(w):
    Played(w.campaign, "Hello.", "Well met.")
    w.sql("DELETE FROM chats")


@breaks("The change counter", "behind", "derived")
def counter_behind(w):
    w.sql("UPDATE counter SET value = 0")


@breaks("Old Marrow", "differs from its history", "undoable")
def entry_astray(w):
    w.sql("UPDATE entries SET settled = '{\"title\": '")


@breaks("The crossing", "missing from its middle", "undoable")
def broken_chat(w):
    w.sql("DELETE FROM turns WHERE id = ?", Played(w.campaign, "Hello.", "Well met.", "Row.").turns[1].id)


@breaks("The crossing", "last message is missing", "undoable")
def headless_chat(w):
    w.sql("DELETE FROM turns WHERE id = ?", Played(w.campaign, "Hello.", "Well met.").turns[-1].id)


@breaks("The file of keys", "not a JSON object")
def unreadable_key_file(w):
    keyfile.set_key("one", "secret")
    keyfile.key_path().write_text("{")


@breaks("The file of keys", "Other users")
def exposed_key_file(w):
    keyfile.set_key("one", "secret")
    assert w.found("exposed-key-file") == []
    keyfile.key_path().chmod(0o644)


@breaks("The summaries job", "Something broke")
def failed_job(w):
    w.model.connect(w.codex)
    w.model.script.append(as_json({"error": {"message": "Something broke"}}, 500))
    with pytest.raises(lorestone.UnavailableError):
        w.campaign.authoring.summarise()


@breaks("recall.limit", "not 'many'", "undoable")
def invalid_setting(w):
    w.sql("INSERT INTO settings VALUES ('', 'recall.limit', '\"many\"')")


@breaks("recall.zeal", "no such setting", "undoable")
def unknown_setting(w):
    w.sql("INSERT INTO settings VALUES ('', 'recall.zeal', 'true')")


@breaks("proxy.paused", "no lore")
def lore_switched_off(w):
    w.codex.configure({"proxy.paused": True})


@breaks("tools.mandatory", "while tools.enabled is off")
def idle_setting(w):
    w.campaign.configure({"tools.mandatory": True})


@breaks("recall.budget", "at most 1365 more")
def budget_over_context(w):
    w.campaign.configure({"proxy.context": 4096})
    assert w.found("budget-over-context") == []
    w.campaign.configure({"recall.budget": 9000})


@breaks("The chat client", "already held Old Marrow")
def lore_sent_by_client(w):
    messages = [
        {"role": "system", "content": "You are the narrator.\nKeeps the ferry."},
        {"role": "user", "content": "We pay Marrow."},
    ]
    with serving(w.codex.location, w.provider.url) as client:
        client.post("/v1/chat/completions", json={"model": "m", "messages": messages}).raise_for_status()


@breaks("ashvale memories", "not attached", "undoable")
def own_book_detached(w):
    w.sql("DELETE FROM attachments")


@breaks("ashvale", "Every entry is disabled")
def nothing_to_recall(w):
    edit(w.campaign, "Old Marrow", enabled=False)


@breaks("Harbour", "no entries")
def empty_book(w):
    w.book("Harbour", "bell")
    w.campaign.delete(w.campaign.entry("bell").id)


@breaks("ashvale memories", "never does: The law")
def write_only_conflict(w):
    w.campaign.record("The law", "No iron on the ferry.", rules={"constant": True})
    w.codex.change_book("ashvale memories", permission="write-only")


@breaks("scribe.book", "no book named Diary")
def nowhere_to_write(w):
    w.campaign.configure({"scribe.book": "Diary"})


@breaks("Harbour", "no description")
def no_description(w):
    w.book("Harbour", "bell")


@breaks("Harbour", "serves no campaign")
def unattached_book(w):
    w.book("Harbour", "bell")
    w.campaign.detach("Harbour")


@breaks("ashvale memories", "ring", "undoable")
def tree_cycle(w):
    w.sql("UPDATE nodes SET parent_id = ? WHERE id = ?", *w.nodes[::-1])


@breaks("Inns", "parent", "undoable")
def orphan_node(w):
    w.sql("DELETE FROM nodes WHERE id = ?", w.nodes[0])


@breaks("Old Marrow", "no longer has", "undoable")
def stale_filing(w):
    w.campaign.tree().file("Old Marrow", w.nodes[1])
    w.sql("DELETE FROM nodes WHERE id = ?", w.nodes[1])


@breaks("Harbour", "9 entries have no tree", "undoable")
def missing_tree(w):
    w.book("Harbour", *THINGS)
    assert w.found("missing-tree") == []
    w.sql("DELETE FROM nodes")


@breaks("Harbour", "Entries have changed", "undoable")
def stale_summary(w):
    w.book("Harbour", *THINGS)
    assert w.found("stale-summary") == []
    edit(w.campaign, "bell", content="It was melted down for shot.")


@breaks("The toll", "Old Marrow, now titled Marrow the Elder", "undoable")
def stale_rule(w):
    edit(w.campaign, "Old Marrow", title="Marrow the Elder")
    w.campaign.record("The toll", "Two coins.", rules={"requires": ["Old Marrow"]})


@breaks("The toll", "links to Gull Quay, which")
def broken_link(w):
    w.campaign.record("The toll", "Paid to [[old marrow]] at [[Places/Gull Quay|the quay]].")


@breaks("The toll", "both wants and excludes Old Marrow")
def impossible_rule(w):
    w.campaign.record(
        "The toll", "Two coins.", rules={"requires": ["old marrow"], "excludes": ["Old Marrow"]}
    )


@breaks("Old Marrow", "has changed since")
def stale_proposal(w):
    change = lorestone.Change(entry_id=w.campaign.entry("Old Marrow").id, fields={"content": "Drowned."})
    proposal = Proposal(kind="update", title="Old Marrow", changes=[change])
    queue.propose(w.codex._runtime, w.campaign._record.id, proposal)
    edit(w.campaign, "Old Marrow", content="Swam.")


@breaks("The toll", "no key, and recall.mode is keywords", "undoable")
def never_fires(w):
    w.campaign.record("The toll", "Two coins.")
    assert w.found("never-fires") == []
    w.campaign.configure({"recall.mode": "keywords"})


@breaks("Old Marrow", "/ferry(man/i")
def bad_regex(w):
    edit(w.campaign, "Old Marrow", keys=["/ferry(man)?/i", "/ferry(man/i", "and/or"])


@breaks("Old Marrow", "/(ab|a|b)+$/")
def slow_regex(w):
    edit(w.campaign, "Old Marrow", keys=[r"/\bferry(man|men)?\b/i", "/(ab|a|b)+$/"])


@breaks("Old Marrow", "everyday words: the")
def everyday_key(w):
    w.campaign.configure({"recall.mode": "keywords"})
    edit(w.campaign, "Old Marrow", keys=["Marrow", "the"])


@breaks("Old Marrow", "no text")
def empty_entry(w):
    edit(w.campaign, "Old Marrow", content=" ")


@breaks("Old Marrow", "2 entries have this title")
def duplicate_title(w):
    w.campaign.record("old  marrow", "Fears the tide.")


@breaks("Old Marrow", "also that of The ferryman")
def duplicate_content(w):
    w.campaign.record("The ferryman", "keeps the  ferry.")


@breaks("Old Marrow", "can never fit")
def oversized_entry(w):
    edit(w.campaign, "Old Marrow", content="He rows and rows. " * 1000, rules={"always_whole": True})


@breaks("ashvale", "largest first: Law 2, Law 1")
def heavy_constants(w):
    w.campaign.configure({"recall.mode": "keywords", "recall.budget": 200})
    for number in (1, 2):
        w.campaign.record(f"Law {number}", "No iron on the ferry. " * 8 * number, rules={"constant": True})


@breaks("Vectors", "2 can't be read", "derived")
def damaged_vectors(w):
    w.store_vectors(["sound", "cut"])
    w.store_vectors(["no number"], np.nan)
    w.sql("UPDATE vectors SET data = ? WHERE digest = 'cut'", bytes(3))


@breaks("Vectors", "201 are of texts", "derived")
def leftover_vectors(w):
    w.store_vectors(f"message {number}" for number in range(300))
    assert w.found("leftover-vectors") == []
    w.store_vectors(map(str, range(201)))


@breaks("The embedder", "words alone")
def embedder_unavailable(w):
    w.codex.configure({"embedder.model": "no-such-model", "embedder.url": w.provider.url})


@breaks("ashvale", "1 of its 1 entries", "derived")
def missing_vectors(w):
    w.request.getfixturevalue("embedder")
    assert w.found("missing-vectors") == []
    w.sql("DELETE FROM vectors")


@breaks("Harbour", "serve as they were")
def vault_unreachable(w):
    shutil.rmtree(w.vault())


@breaks("Harbour", "Broken.md")
def unreadable_note(w):
    w.vault(Broken="---\ntags: [lorebook\nkeys: {\n---\nText.")


@breaks("Tide", "both here and in Harbour")
def vault_conflict(w):
    put(w.vault(), {"Tide.md": TIDE + "Theirs."})
    edit(w.campaign, "Tide", content="Ours.")
    w.codex.vault().sync()


@breaks("scribe.connection of ashvale", "no connection named cheap", "undoable")
def missing_connection(w):
    w.campaign._runtime.configure({"scribe.connection": "cheap"}, w.campaign._record.id)


@breaks("ashvale", "recall.mode two-stage, scribe.enabled")
def no_model(w):
    w.campaign.configure({"recall.mode": "two-stage", "scribe.enabled": True})


@breaks("scripted", "Check the connection's key")
def connection_fails(w):
    w.model.connect(w.codex)
    assert w.found("connection-fails") == []
    w.model.respond = lambda _asked: as_json({"error": {"message": "Bad key"}}, 401)


@breaks("scripted", "called no tool")
def no_tool_calling(w):
    w.model.connect(w.codex)
    w.model.script.extend(["Yes.", Says(calls_tool=True)])
    assert w.found("no-tool-calling") == []
