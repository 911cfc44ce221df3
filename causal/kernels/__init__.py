"""What all compiled code stands on: compilation, special functions, threads and callbacks."""
