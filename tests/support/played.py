"""Chats put straight into a codex, for what reads them afterwards."""

from lorestone.core.chat import Turn
from lorestone.core.view import View
from lorestone.store import chats
from lorestone.store.tables import new_id


class Played:
    """Ren and Odile take turns, Ren first."""

    def __init__(self, campaign, *texts):
        self.runtime, self.campaign_id, self.turns = campaign._runtime, campaign._record.id, []
        with self.runtime.database.write() as connection:
            self._chat = chats.add(connection, self.campaign_id, "The crossing", [])
        self.id = self._chat.id
        self.go_on(*texts)

    @property
    def view(self):
        return View(self.campaign_id, self.turns[-1].id, "writer", "Odile", chat_id=self.id)

    def go_on(self, *texts):
        for text in texts:
            role, name = [("user", "Ren"), ("assistant", "Odile")][len(self.turns) % 2]
            parent = self.turns[-1].id if self.turns else None
            self.turns.append(Turn(new_id(), parent, len(self.turns), role, text, name))
        self.go_to(self.turns)

    def swipe(self, text):
        """Gives the path that was left."""
        left, self.turns = self.turns, self.turns[:-1]
        self.go_on(text)
        return left

    def go_to(self, path):
        self.turns = path
        with self.runtime.database.write() as connection:
            chats.save(connection, self._chat.model_copy(update={"head_id": path[-1].id}), path)
