"""What limits a launch and what would help, found by simulating its Program again with one thing changed."""
