"""Text in, answers out, with no threads and no clock. Every model is run through this package."""
