"""The dashboards: Voilà behind a sign-in."""
