"""Di Sarli et al. 2020: echo state networks that classify text."""
