"""A module for each command, or family of commands. Importing it adds them to the app."""
