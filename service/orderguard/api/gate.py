"""The earlier name of `protected_router`, until the native routes use the new one."""

from orderguard.api.routing import protected_router

gated_router = protected_router
