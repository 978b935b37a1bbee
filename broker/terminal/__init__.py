"""The inbox screen, and the rendering that commands share with it."""
