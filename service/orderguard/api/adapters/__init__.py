"""Other servers' protocols, so that their clients work unchanged. docs/migrating.md lists what differs."""
