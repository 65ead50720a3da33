"""One file for each check. A check touches its model only through the Engine."""
