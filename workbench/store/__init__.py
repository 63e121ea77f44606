"""Where runs, reviews and users are kept.

Start at database.py, which gives transactions. The tables are declared in tables/ and built by migrations/.
`datastores` opens any database that a workspace or a flow names.
"""
