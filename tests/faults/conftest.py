from tests.end_to_end.conftest import deployment, is_first_start, serve_options, site, templates

__all__ = ["deployment", "is_first_start", "serve_options", "site", "templates"]
