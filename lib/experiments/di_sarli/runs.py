"""The seeds of each table of Di Sarli et al."""

SEEDS = {"trec": 10, "sms": 10, "snli": 3}
