"""What the element-wise kernels and the copies share: walks over tiles, transfers, and the pipeline."""
