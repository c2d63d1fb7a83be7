import pytest

from tests.recall.controller.world import plant
from tests.support.models import model  # noqa: F401
from tests.support.server import provider, server  # noqa: F401


@pytest.fixture
def vale(campaign):
    """A small world with a tree."""
    plant(
        campaign,
        {
            ("People", "Ferrymen"): {"Marrow": "Keeps the ferry.", "Hob": "Mends the oars."},
            ("People", "Nobles"): {"Odile": "Rules from the tower."},
            ("Places",): {"Saltgate": "A harbour of smugglers.", "The Mire": "Swallows travellers."},
            (): {"The Toll": "Two coppers a head."},
        },
    )
    campaign.record("Tone", "Grim.", rules={"constant": True})
    return campaign
