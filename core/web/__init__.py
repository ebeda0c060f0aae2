"""The HTTP plumbing behind `core.service`, which the gateway also uses."""
