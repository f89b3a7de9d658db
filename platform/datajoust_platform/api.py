"""Version 1 of the API: the routes of every app, under one schema."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from ninja import NinjaAPI, Router, Swagger

from datajoust_challenges.api import errors
from datajoust_challenges.base.extensions import app_modules

PREFIX = "api/v1/"
_READING_ORDER = ("catalog", "teams", "kits", "submissions", "leaderboards", "transfers", "console")  # then any other

api = NinjaAPI(
    title="Datajoust",
    version="1",
    description="Send a token from your account page as `Authorization: Bearer TOKEN`.",
    urls_namespace="api",
    docs=Swagger(settings={"validatorUrl": None}),  # which would call another host
)


def _routers(module: ModuleType) -> list[Router]:
    topics = [import_module(f"{module.__name__}.{one.name}") for one in iter_modules(getattr(module, "__path__", []))]
    return [one.router for one in (module, *topics) if hasattr(one, "router")]


_modules = {module.__name__.split(".")[1]: module for module in app_modules("api")}
for name in dict.fromkeys([*filter(_modules.get, _READING_ORDER), *_modules]):
    for router in _routers(_modules[name]):
        api.add_router("", router)
for exception in errors.HANDLED:
    api.add_exception_handler(exception, errors.answer)
