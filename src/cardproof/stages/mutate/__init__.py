"""Rewords seeds without changing what they ask, and checks that it did not."""
