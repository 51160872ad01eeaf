"""Between floats and narrow integers, by a scale and an offset."""
