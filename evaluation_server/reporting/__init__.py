"""Results as text, Markdown, HTML, JUnit XML and export files, made from domain values."""
