"""Seeded random queries, with the answers that DuckDB and NumPy give."""
