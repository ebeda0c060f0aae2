"""The routes under /v1/training and /v1/models."""
