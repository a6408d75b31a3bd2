"""Scripts for working on the project: notebooks, benchmarks and the browser."""
