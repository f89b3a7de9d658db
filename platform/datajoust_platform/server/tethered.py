"""`python -m` this, then another module: that one runs until its standard input closes.

The supervisor holds the other end, so even killing it outright leaves nothing running.
"""

import gc
import os
import runpy
import signal
import sys
import threading

from datajoust.core.start_up import start_lean


def _stop_when_input_closes() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A Ctrl-C during the imports should leave no traceback.
    threading.Thread(target=_stop_when_input_closes, daemon=True).start()
    start_lean(hide_pandas=True)
    # What a child inherits is never searched, so it stays shared.
    os.register_at_fork(before=gc.freeze)
    sys.argv.pop(0)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
