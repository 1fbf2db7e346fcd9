"""One chat interface over every wire format and the local models: outcomes, retries, rate and budget."""
