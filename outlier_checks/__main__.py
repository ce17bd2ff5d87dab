"""`python -m outlier_checks`, the same as `outlier-checks`."""

import sys

from outlier_checks.cli import main

if __name__ == "__main__":
    sys.exit(main())
