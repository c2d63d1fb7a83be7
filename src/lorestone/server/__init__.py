"""The web server. It translates and holds no logic.

`app` puts the routes behind the `guard`: the chat `proxy`, the REST `api` and the `pages`. `listen` runs it.
"""
