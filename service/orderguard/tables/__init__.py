"""Users' tables: rows in, and rows with their answers out."""
