"""The plain data that crosses between stages: what each core issues, and when it ran."""
