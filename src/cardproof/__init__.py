"""Hold a language model to what its documentation promises."""
