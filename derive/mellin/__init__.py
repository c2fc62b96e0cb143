"""Closed forms of integrals: a normal form, then rules for classes of Mellin integral."""
