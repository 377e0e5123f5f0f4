"""Training of estimation parameters from a table of bottle samples. docs/training.md has the method."""
