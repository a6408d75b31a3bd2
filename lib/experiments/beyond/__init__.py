"""Experiments that go beyond the two papers."""
