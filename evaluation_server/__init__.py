"""The Ragmeter server and command line."""
