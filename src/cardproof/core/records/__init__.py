"""The frozen records that pass between stages. Import each from the module for its subject."""
