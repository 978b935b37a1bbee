"""Users' files to clean records."""
