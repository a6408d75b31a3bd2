"""Users' own data: a quick search for settings, a fair comparison of models, and what to conclude from it."""
