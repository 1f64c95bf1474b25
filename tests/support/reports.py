"""Reads an HTML report without a browser."""

import base64
import json
import re
import zlib


def overview_of(page):
    """The figures that the report's script shows above its questions."""
    [packed] = re.findall(r'id="data-report">([^<]*)<', page)
    return json.loads(zlib.decompress(base64.b64decode(packed)))["overview"]
