"""Products with vector work on either side: SwiGLU and requantisation after them, and narrow weights before."""
