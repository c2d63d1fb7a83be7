"""Memory from one switch: a model reads each *stretch* of a chat once, a few turns at a time.

`reading` asks it, and `support` holds its answer against the stretch's own words. What stands becomes a recap
with the scene, `facts`, and `tracking`'s changes. `chronicler` is the job, and `switch` starts it.
"""
