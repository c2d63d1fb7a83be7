"""A novel of eight chapters. Marrow drowns in the seventh, and no earlier word says so."""

EVENTS = (
    "Old Marrow keeps the ferry at Ashvale. His eyes are grey as the river.",
    "At the salt house Odile counts the sacks, and finds one short.",
    "The rain keeps Marrow ashore, and he mends his nets.",
    "A letter comes for Odile from the bishop.",
    "At the fair Marrow wins a goose. His eyes are brown and merry.",
    "The river rises, and Odile rings the bell.",
    "In the night Marrow drowns below the weir.",
    "They bury him, and Odile weeps for the drowned man.",
)
TITLES = ("The Ferry", "Salt", "Rain", "The Letter", "The Fair", "The Bell", "The Drowning", "Earth")
CHAPTERS = [f"Chapter {number}: {title}" for number, title in enumerate(TITLES, 1)]
NOVEL = "# Ashvale\n\n" + "".join(
    f"## {name}\n\nDay {number} dawns over the town.\n\n{event}\n\n"
    for number, (name, event) in enumerate(zip(CHAPTERS, EVENTS, strict=True), 1)
)
MARROW = "He keeps the ferry.\n\n## Death [from Chapter 7]\nHe drowned below the weir."


def with_the_novel(campaign, folder):
    """The manuscript, an entry with a later section, and a later entry. Gives the manuscript's path."""
    (path := folder / "ashvale.md").write_text(NOVEL)
    campaign.import_file(path)
    campaign.record(
        "Old Marrow", MARROW, keys=["Marrow"], summary="A drowned ferryman.", links=["Drowned Man's Grave"]
    )
    campaign.record(
        "Drowned Man's Grave",
        "Marrow lies here.",
        keys=["Marrow"],
        since="Chapter 8",
        rules={"constant": True},
    )
    return path
