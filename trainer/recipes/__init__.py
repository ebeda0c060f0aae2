"""For each service: data -> fit -> evaluate -> ONNX."""
