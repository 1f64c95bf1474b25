"""From scores to decisions. The modules that import numpy are themselves imported only when needed."""
