"""Plumbing: files, storage, downloads and refusals."""
