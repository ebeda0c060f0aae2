"""Statistics for a survey file. Importing the analysis loads SciPy."""
