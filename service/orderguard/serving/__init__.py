"""The Service, each model's life, and the scheduler that batches requests."""
