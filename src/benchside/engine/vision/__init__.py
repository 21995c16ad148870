"""Image-text models on this machine, with video, batching, LoRA adapters and a worker for each GPU."""
