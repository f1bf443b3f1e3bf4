"""Small local models: fetched, built for ONNX Runtime, and run in one bounded pool."""
