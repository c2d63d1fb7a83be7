"""REST. Each module here that has a `router` is one subject, and is served under `/api`."""

import pkgutil
from importlib import import_module

from fastapi import APIRouter


def routers() -> list[APIRouter]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return [module.router for module in modules if hasattr(module, "router")]
