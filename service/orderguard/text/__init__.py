"""Pure functions on text, and on the files that users save.

A document is translated in steps: a reader in `formats` gives `passages` of prose, `protected` and
`glossary` find what the model must not touch, `sentences` says where to cut, and `segments` put markup back
into each translation. `documents` runs them all.
"""
