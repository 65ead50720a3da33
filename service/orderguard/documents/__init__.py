"""Takes the prose out of a file, and puts its translation back in.

A document is translated in steps: a reader in `formats` gives `passages` of prose, `protected` and
`glossary` find what the model must not touch, `sentences` says where to cut, and `segments` put markup back
into each translation. `document` runs them all. `detection` finds a text's language, and `completeness`
judges whether a translation has left something out.
"""
