"""`python -m neurobayes`."""

import sys

from neurobayes.cli import main

if __name__ == "__main__":
    sys.exit(main())
