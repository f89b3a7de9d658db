"""Gunicorn's fixed settings. Naming this module also stops it from reading one in the working directory."""

import sys

preload_app = True
control_socket_disable = True
# A thread waits this long for the interpreter after each query, even while it holds a lock that every upload needs.
sys.setswitchinterval(0.001)
