import gc
import os

import pyarrow
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "datajoust_platform.settings")
application = get_wsgi_application()
# Import every view before the server forks, and not during the first request of each process.
get_resolver().check()
pyarrow.array([])  # Where pandas is installed, the first array imports it, which would hold up the first uploads.
gc.freeze()  # Or each full collection would walk all of that again, with every request waiting.
