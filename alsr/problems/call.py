"""Call a user's function once: `python -m alsr.problems.call FILE.py:NAME < point.json`."""

import json
import sys

from alsr.plugins import load_function

if __name__ == "__main__":
    response = load_function(sys.argv[1])(**json.load(sys.stdin))
    print(f"\n{float(response)!r}")
