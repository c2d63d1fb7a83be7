"""Lorestone's speed, each figure against a yardstick from the same run."""
