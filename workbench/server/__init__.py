"""The dashboards: Voilà behind a sign-in.

Start at app.py, which lists every route. handler.py finds who sent a request, notebook_page.py runs a page's
notebook in a kernel of its own (kernels.py), and kernel_access.py limits what the browser may say to it.
"""
