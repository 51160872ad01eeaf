"""One run, from a scenario or a kernel call to the plain record of what happened."""
