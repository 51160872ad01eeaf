"""One launch of a built kernel: its processes, and the recording of their calls."""
