"""What waits for a person's yes.

A proposal is raised into the queue, where it joins a like one or becomes an item. An item is shown with its
diffs against the entries as they stand, and is decided: accepted, edited or rejected.
"""
