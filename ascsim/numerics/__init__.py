"""What each instruction computes, in NumPy, on byte-addressed memories."""
