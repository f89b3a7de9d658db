"""Gunicorn's fixed settings. Naming this module also stops it from reading one in the working directory."""

import resource
import sys
from contextlib import suppress

preload_app = True
control_socket_disable = True
# A thread waits this long for the interpreter after each query, even while it holds a lock that every upload needs.
sys.setswitchinterval(0.001)
# Each request that waits for news keeps a connection open, and the usual limit is about 1,000.
_open_files, _most_open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
with suppress(ValueError):  # The system allows fewer.
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(_open_files, 4096), _most_open_files))
