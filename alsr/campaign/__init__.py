"""Campaign files, and their expansion into trials."""
