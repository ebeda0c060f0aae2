"""Extractive, abstractive and hybrid summaries in English and Indonesian."""
