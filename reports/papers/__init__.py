"""The two papers: their studies, their statements about the figures, and the audit of their formulas."""
