"""Reaching a model: the connections that are `saved`, and how a feature goes about `asking` through one."""
