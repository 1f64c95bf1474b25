"""The only place that builds the parts and connects them."""
