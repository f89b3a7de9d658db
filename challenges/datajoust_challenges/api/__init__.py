"""What all routes of the API share: tokens, errors and paging. Each app has its own routes, in `api.py`."""
