"""Pilault et al. 2020: frozen hierarchical encoders that summarise."""
