"""What the pages and commands show of a campaign. Nothing here changes it."""
