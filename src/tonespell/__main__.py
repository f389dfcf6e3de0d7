"""The entry point of the command line."""

import gc
import signal
import sys

#: Checking allocates many small objects and almost no reference cycles, so collections can be rare.
_GC_THRESHOLD = 50_000


def main() -> None:
    # A KeyboardInterrupt during an import would print a traceback, and there is nothing to clean up yet.
    previous_handler = signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.SIG_IGN if previous_handler == signal.SIG_IGN else signal.SIG_DFL)
    gc.set_threshold(_GC_THRESHOLD)
    from tonespell import cli

    app = cli.create_app()
    signal.signal(signal.SIGINT, previous_handler)
    try:
        cli.run_app(app)
    finally:
        if "torch" not in sys.modules:  # Its extensions report uncollected objects as leaks.
            gc.freeze()  # Skips the full collections at interpreter shutdown.


if __name__ == "__main__":
    main()
