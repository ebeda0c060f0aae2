"""From a winner to a version: checks, model card, report, and moving versions about."""
