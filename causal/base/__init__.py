"""What every package may use: errors, checks, seeds, progress bars and files. Nothing here is compiled."""
