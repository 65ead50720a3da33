"""The process's limit on open files, which connections count against. Windows has none."""

import sys
from contextlib import suppress

WANTED = (65536, 10240)
"""The limits to ask for, in turn. macOS may refuse more than the second."""


def raise_limit() -> None:
    """Raises the soft limit, since the usual 1,024 is less than a full queue's callers."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in (hard, *WANTED):
            soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
            if soft != resource.RLIM_INFINITY and soft < wanted <= WANTED[0]:
                with suppress(ValueError, OSError):
                    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
