"""The views of the full screen."""
