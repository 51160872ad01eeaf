"""Jobs made of many simulations: sweeping, tuning, validating, calibrating, comparing and explaining."""
