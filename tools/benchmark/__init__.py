"""Measure the speed and memory figures in docs/benchmarks.md. Needs the real corpora and an idle machine."""
