"""Word documents. Corrections are written as tracked changes, for an editor to accept or reject."""
