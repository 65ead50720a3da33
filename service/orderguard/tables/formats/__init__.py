"""A reader and a writer for each kind of file. Their errors leave the file's name to the caller."""
