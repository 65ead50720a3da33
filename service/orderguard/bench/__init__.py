"""What `orderguard bench` measures: a device's answers beside the CPU's, and a real server under load."""
