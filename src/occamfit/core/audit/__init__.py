"""Certified statements about any model, from its predictions. docs/audit.md proves them."""
