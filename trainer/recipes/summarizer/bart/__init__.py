"""Fine-tuning and export of BART and mBART checkpoints."""
