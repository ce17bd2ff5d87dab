"""Small data that many tests share."""

import json
from pathlib import Path

B = [10, 11, 12, 9, 10, 11, 10, 12, 9]
TWELVE = [17, 1003, 20, 9, 15, 18, 13, 23, 7, 17, 12, 11]
REFERENCE = json.loads((Path(__file__).parent / "data" / "r_values.json").read_text())
