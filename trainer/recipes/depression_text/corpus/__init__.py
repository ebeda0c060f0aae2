"""The training corpus of the default model, built from public sources."""
