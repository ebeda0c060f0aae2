"""What `quartet predict` does with a batch's lines: keep them safe, then write them out."""
