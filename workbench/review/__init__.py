"""Match review: collect groups from a staging table, decide them, and write the codes back."""
