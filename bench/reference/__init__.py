"""The data that every contender is given, and the judge of their answers."""
