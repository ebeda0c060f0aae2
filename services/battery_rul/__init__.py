"""Remaining cycles of a lithium-ion cell, from its capacity history."""
