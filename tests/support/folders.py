"""Folders that several test processes share."""

from filelock import FileLock


def made(folder, make):
    """`make(folder)` fills it, in whichever process asks first."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            make(folder)
    return folder
