"""The `keepsight` command."""

import signal
import sys

from . import _core


def main() -> None:
    # Python's own handler would only run once the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.main(["keepsight", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
