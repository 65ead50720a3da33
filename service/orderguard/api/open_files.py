"""The process's limit on open files, which connections count against. Windows has none."""

import math
import sys
from contextlib import suppress

WANTED = (65536, 10240)
"""The limits to ask for, in turn. macOS may refuse more than the second."""

if sys.platform == "win32":

    def limit() -> float:
        return math.inf

    def raise_limit() -> None:
        pass

else:
    import resource

    def limit() -> float:
        soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        return math.inf if soft == resource.RLIM_INFINITY else soft

    def raise_limit() -> None:
        """Raises the soft limit, since the usual 1,024 is less than a full queue's callers."""
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in (hard, *WANTED):
            if limit() < wanted <= WANTED[0]:
                with suppress(ValueError, OSError):
                    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
