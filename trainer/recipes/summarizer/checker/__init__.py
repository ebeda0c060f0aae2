"""The model that checks a summary's sentences against its text."""
