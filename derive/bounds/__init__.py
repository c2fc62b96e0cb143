"""Information and bounds as formulas."""
