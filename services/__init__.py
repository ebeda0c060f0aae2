"""The four inference services. Each imports only `core`."""
