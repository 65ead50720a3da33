"""The forms of the checks that need only answers to texts, which is all that another server offers."""
