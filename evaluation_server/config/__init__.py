"""Settings from flags, RAGMETER_* variables and ragmeter.toml."""
