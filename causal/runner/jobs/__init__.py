"""What one run does: make data, call a method, and measure its answer."""
