"""Client for Ragmeter."""
