"""Generators and models, and the quantities derived from them."""
