"""The Match tuner. Start at `view.MatchTuner`; each of its tabs has a template of the same name."""
