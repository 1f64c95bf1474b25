"""Values, errors, and the protocols that the other layers implement."""
