"""Runs the driver that the package holds, as `rnnshim` or `python -m rnnshim`."""

import os
import signal
import sys

from .library import PACKAGE


def main() -> None:
    # Python ignores these, and the driver's children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    driver = str(PACKAGE / "bin" / "rnnshim")
    os.execv(driver, [driver, *sys.argv[1:]])


if __name__ == "__main__":
    main()
