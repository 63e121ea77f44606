"""The pages that `workbench serve` publishes.

Start at pages.py, which has one function for each page. A page is a `PageView` (page.py) with a template.
"""
