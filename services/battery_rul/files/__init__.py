"""Per-cycle tables and cycler exports, read as cells."""
