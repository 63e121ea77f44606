"""Recorded runs.

Start at run.py, the result of a run. `records` stores it and reads it back, and `listings` is `ws.history`.
"""
