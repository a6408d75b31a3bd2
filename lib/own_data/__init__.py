"""The tool for a user's own table: comparison, search, review, and their panels."""
