"""The orderguard command, in a Python that lacks what Windows lacks. Only our own modules are told so."""

import builtins
import mmap
import os
import signal
import socket
import sys

import uvloop

MISSING = {
    os: "fork getuid geteuid killpg setsid getpgid sched_getaffinity sysconf getloadavg uname O_NONBLOCK",
    signal: "SIGHUP SIGKILL SIGUSR1 SIGUSR2 SIGPIPE SIGALRM setitimer pthread_kill",
    socket: "TCP_USER_TIMEOUT SO_REUSEPORT",
    mmap: "MAP_PRIVATE MAP_SHARED MAP_ANONYMOUS PROT_READ PROT_WRITE",
}


class Sys:
    platform = "win32"

    def __getattr__(self, name):
        return getattr(sys, name)


def importing(name, scope=None, *rest, real=builtins.__import__, **options):
    is_ours = (scope or {}).get("__name__", "").startswith("orderguard")
    return Sys() if name == "sys" and is_ours else real(name, scope, *rest, **options)


if __name__ == "__main__":
    # These two ask the real system what it has.
    import filelock  # noqa: F401
    import numpy  # noqa: F401

    for module, names in MISSING.items():
        for name in names.split():
            vars(module).pop(name, None)
    sys.modules |= dict.fromkeys(["resource", "fcntl", "pwd", "grp", "uvloop"]) | {"winloop": uvloop}
    builtins.__import__ = importing

    from orderguard.cli import main

    main()
