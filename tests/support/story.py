"""Short ways to say a scene and to read a result."""


def chat(*texts, user="Ren", character="Odile"):
    """Messages that take turns, so that the last is the user's."""
    speakers = [("user", user), ("assistant", character)]
    return [
        dict(zip(("role", "name"), speakers[(len(texts) - 1 - number) % 2], strict=True), content=text)
        for number, text in enumerate(texts)
    ]


def titles(result):
    return [hit.entry.title for hit in getattr(result, "hits", result)]


def recalled(campaign, *texts, **options):
    return titles(campaign.recall(chat(*texts), **options))


def named(campaign, *texts, **options):
    """What goes in for certain, without `auto`'s guesses."""
    hits = campaign.recall(chat(*texts), **options).hits
    certain = ("named", "key", "constant", "sticky", "bootstrap", "the active", "comes with")
    return [hit.entry.title for hit in hits if hit.reasons[0].startswith(certain)]


def why(campaign, title, *texts, **options):
    return campaign.why(title, campaign.recall(chat(*texts), **options)).reasons[0]


OPENING = "[Background for the writer, not the user's words. Use it only where it fits.]\n"
