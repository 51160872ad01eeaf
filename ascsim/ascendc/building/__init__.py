"""From sources to executables: one for the host, and one for each kind of core."""
