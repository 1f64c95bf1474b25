"""Plans, runs and reports evaluations, through the protocols of the domain."""
