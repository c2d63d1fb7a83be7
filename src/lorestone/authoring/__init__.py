"""Models that help the world to grow."""
