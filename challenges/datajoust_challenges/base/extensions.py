"""How an app adds to the site without being imported. Each of these files is found by its name, if the app has it.

- `hooks.py` is imported at start-up. It connects to lower apps' signals and adds to registries, such as `UPKEEP`.
- `urls.py` has `urlpatterns`, which go under a challenge's address, and may have `site_urlpatterns`.
- `exported.py` says which of its tables a challenge's export holds, as `TABLES`, and which are `LEFT_OUT`, and why.
- `api.py` has a `router`. So has each module of a package `api`.
- `templates/APP/slots/NAME.html` is shown, with the page's context, wherever a template says `{% slot "NAME" %}`.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from django import template
from django.apps import AppConfig, apps
from django.utils.module_loading import module_has_submodule
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


UPKEEP: list[Callable[[], object]] = []  # work that falls due with time
LARGEST_BODIES: dict[str, int] = {}  # in bytes, for routes that take more than most, and check their caller first


def _our_apps() -> list[AppConfig]:
    return [app for app in apps.get_app_configs() if app.name.startswith("datajoust_challenges.")]


def app_modules(name: str) -> list[ModuleType]:
    return [import_module(f"{app.name}.{name}") for app in _our_apps() if module_has_submodule(app.module, name)]


@cache
def _templates_for(slot: str) -> list[str]:
    named = {app.path: f"{app.label}/slots/{slot}.html" for app in _our_apps()}
    return [name for folder, name in named.items() if Path(folder, "templates", name).exists()]


@register.simple_tag(takes_context=True)
def slot(context: template.Context, name: str) -> SafeString:
    assert context.template
    parts = []
    for one in _templates_for(name):
        with context.push():
            parts.append(context.template.engine.get_template(one).render(context).strip())
    return mark_safe("".join(parts))
