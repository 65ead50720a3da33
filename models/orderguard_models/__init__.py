"""Makes model folders: reads checkpoints, builds graphs, trains networks."""
