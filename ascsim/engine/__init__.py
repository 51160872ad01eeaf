"""The SimPy model of cores, pipes, flags and the memory system. It turns a Program into a Timeline."""
