"""Reviewing and approving match groups.

Start at view.py. It shows either one group (working.py, which keeps unsaved changes in a draft.py) or the
list (listing.py). view.js turns keys into actions, and attention.js holds back those that were not meant.
"""
