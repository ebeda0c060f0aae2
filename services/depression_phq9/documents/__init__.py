"""What the cohort's and the outcomes' reports share: notation, closing pages, and file formats."""
