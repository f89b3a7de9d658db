"""`python -m` this, then another module: that one runs until its standard input closes.

The supervisor holds the other end, so even killing it outright leaves nothing running.
"""

import gc
import os
import runpy
import signal
import sys
import threading


def _stop_when_input_closes() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_when_input_closes, daemon=True).start()
    # Imports make much to keep and little to collect. What a child inherits is never searched, so it stays shared.
    gc.set_threshold(20_000)
    os.register_at_fork(before=gc.freeze)
    sys.argv.pop(0)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
