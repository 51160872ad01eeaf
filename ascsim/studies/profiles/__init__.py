"""A user's own profiler capture, set beside the simulator."""
