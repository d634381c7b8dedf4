"""What marks each segment: facts, names, rules and profiles."""
