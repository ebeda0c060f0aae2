"""Child processes for work that may hang, crash or swell: parsing a file, or training."""
