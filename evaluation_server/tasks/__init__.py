"""Tasks from the outside: submitting, managing, scheduling, watching and comparing them, and sweeps."""
