"""The study as static web pages, which need no kernel and no network."""

from untrained_encoders.site.pages import build

__all__ = ["build"]
