"""Carries a request to one of a service's replicas, and its reply back."""
