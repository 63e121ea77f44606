"""Who may sign in, and in which roles.

Start at users.py, which is `ws.accounts`. Only the server uses sessions.py and throttle.py.
"""
