"""Ships, floats and other platforms: where they go in a truth, and what they measure."""
