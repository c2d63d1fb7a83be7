import pytest


@pytest.fixture
def add(campaign):
    """Record an entry whose key is its title, with any rules."""

    def record(title, content=None, keys=None, **rules):
        keys = [title] if keys is None else keys
        return campaign.record(title, content or f"All about {title}.", keys=keys, rules=rules)

    return record


@pytest.fixture(params=["auto", "keywords"])
def mode(request, campaign):
    campaign.configure({"recall.mode": request.param})
    return request.param
