KEY = "qk_key-for-tests-only-0123456789"
AUTH = {"Authorization": f"Bearer {KEY}"}
