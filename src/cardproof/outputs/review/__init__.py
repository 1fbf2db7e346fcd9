"""Review by people: on a page, in a spreadsheet or in Label Studio."""
