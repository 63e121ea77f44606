"""Views for JupyterLab and Voilà."""
