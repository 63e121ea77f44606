"""The forms that stand in for the tabs while an object is added or changed."""
