"""The panels of the own-data notebook. `lib.widgets` offers them too."""
