"""The risk ratings that a card declares, and the levels that measured results reach."""
