"""The built-in ways to reword a request."""
