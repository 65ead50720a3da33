"""Opens model folders and runs their graphs."""
