"""Results for people: tables in several formats, charts, and the HTML report."""
