"""Gunicorn's fixed settings. Naming this module also stops it from reading one in the working directory."""

preload_app = True
control_socket_disable = True
