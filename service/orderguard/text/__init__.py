"""Pure functions on text and on the tables that users save."""
