"""Each check reads a Program, and perhaps its Timeline, and yields findings."""
