"""Checks, and their fixes."""
