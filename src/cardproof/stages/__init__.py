"""Records in, records out. No stage imports another."""
