"""z = op(x, y), lane by lane, with NumPy's broadcasting."""
