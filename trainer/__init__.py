"""Searches, training jobs and the publishing of models."""
