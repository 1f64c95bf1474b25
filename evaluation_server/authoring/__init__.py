"""Makes test sets with a model, and reads the labels that a judge is checked against."""
