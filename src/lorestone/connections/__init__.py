"""Reaching a model: the connections that are `saved`, and how a feature goes about `asking` through one.

`finding` looks for servers on this machine, and `sites` are the browser clients that may use the proxy.
"""
