"""What `quartet up` is made of."""
