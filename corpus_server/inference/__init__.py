"""Small local models: fetched, built for ONNX Runtime, and run in one bounded pool."""

import os

# Both libraries report their use to their makers unless told not to, and read this when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
