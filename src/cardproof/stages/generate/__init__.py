"""New seeds from a model: balanced over a grid, or aimed at a claim. No reply of a target ever comes in here."""
