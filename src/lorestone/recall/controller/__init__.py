"""The stage in which a model reviews `auto`'s ranking.

With the index held, a *survey* is taken of what the controller may see. With it released, the mode's *plan*
yields prompts and is sent their answers, until it returns picks; it calls no model itself. With the index
held again, the *decision* is applied to a fresh ranking, so what was hidden meanwhile stays out.
"""
