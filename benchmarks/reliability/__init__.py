"""Lorestone under faults. Each proof is a module: `python -m benchmarks.reliability.NAME`.

Each prints a Markdown table for docs/reliability.md, and exits with 1 if a promise was broken.
"""
