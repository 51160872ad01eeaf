"""Working copies of the built-in workloads."""
