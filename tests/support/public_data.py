"""Where the public datasets are. docs/measurements.md says where to download them."""

import os
from pathlib import Path

PUBLIC_DATA = Path(os.environ.get("PUBLIC_DATA") or Path(__file__).resolve().parents[3] / "shared" / "data")
