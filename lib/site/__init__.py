"""The study as static web pages, which need no kernel and no network."""

from lib.site.pages import build

__all__ = ["build"]
