"""Results in; tables, charts, the flow picture, HTML and JUnit out."""
