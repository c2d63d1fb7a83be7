"""What models write down as a story goes on."""
