"""Reading files as people really save them, and writing them without risk."""
