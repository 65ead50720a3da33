"""Gives a running server new settings. Every model that they add or change must pass before any is used."""

import logging
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress

from orderguard.errors import ModelError, SwapRefusedError, UnavailableError
from orderguard.serving.audited import AuditedModel
from orderguard.serving.monitor import Monitor
from orderguard.serving.served import ServedModel
from orderguard.serving.swaps import SwapOptions
from orderguard.settings import ModelOptions, Settings

log = logging.getLogger(__name__)

LIVE_SETTINGS = {
    *ModelOptions.model_fields,
    *("version", "models", "api_key", "api_key_file", "max_body_bytes", "unready_on_block", "drain_delay"),
}
"""The rest keep their values until a restart."""


def reconfigure(service: Monitor, read_settings: Callable[[], Settings]) -> None:
    """Applies the settings, and swaps every model that stays. Returns when all of that is done."""
    wait([served.started for served in service.models.values()])
    added: dict[str, AuditedModel] = {}
    try:
        settings = read_settings()
        for name, own in settings.models.items():
            if running := service.models.get(name):
                running.try_out(own)
            else:
                added[name] = service.new_model(name, own)
                _admit(added[name])
    except Exception as error:
        for served in added.values():
            served.stop()
        service.metrics.settings_reloads.labels("refused").inc()
        log.error("the settings were not reloaded, and nothing has changed: %s", error)
        return
    before = service.models
    service.settings = _live_part(settings, service.settings)
    service.models = {name: added.get(name) or before[name] for name in settings.models}
    swaps = []
    for name, served in before.items():
        if own_settings := settings.models.get(name):
            served.set_limits(own_settings)
            with suppress(UnavailableError):  # The server is stopping.
                swaps.append(served.request("reload", SwapOptions(settings=own_settings)))
        else:
            served.stop()
    for name in before.keys() ^ settings.models.keys():
        log.info("%s was %s", name, "added" if name in added else "removed")
    wait(swaps)
    refused = any(isinstance(swap.exception(), SwapRefusedError) for swap in swaps)
    service.metrics.settings_reloads.labels("partial" if refused else "applied").inc()


def _admit(added: AuditedModel) -> None:
    added.start()
    added.started.result()
    # Another server's model runs whether or not it is watched.
    if isinstance(added, ServedModel) and added.state == "blocked":
        raise ModelError(f"{added.name} failed its audit: {added.require_report().diagnosis}")


def _live_part(new: Settings, old: Settings) -> Settings:
    # A file that was read half written must not leave the server open.
    live = LIVE_SETTINGS if new.api_key else LIVE_SETTINGS - {"api_key"}
    for name, value in new:
        if name not in live and value != getattr(old, name):
            log.warning("the change to %s needs a restart", name)
    return old.model_copy(update={name: getattr(new, name) for name in live})
