"""What every deployable shares. Imports no other package of Quartet."""

import os

# Here, as these libraries read them once, on import. Child processes inherit them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
