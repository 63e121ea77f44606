"""DuckDB: sessions, quoting and types."""
