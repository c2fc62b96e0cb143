"""Users' tables and matrices, in and out."""
