"""The Audit designer.

Start at view.py, which draws one of the panels/ (the tabs) or sheets/ (the forms). They share a `Design`
(design.py): the flow and its undo history. What they show of the data they ask of live.py, which has
it computed on the thread of background.py.
"""
