"""Runs the stages in order, and resumes. The public API is made of this package."""
