"""What a host tiling function sees, and a builder for making that by hand."""
