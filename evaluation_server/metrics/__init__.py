"""Everything that scores a pair. `metric` has the protocol, and `registry` lists the metrics."""
