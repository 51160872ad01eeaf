"""The Matmul object, and the tiling that the host finds for it."""
