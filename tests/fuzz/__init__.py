"""Fuzzing of the parsers: `run.py` is guided by coverage, and `test_quick_share.py` is seeded."""
