"""The rows that train, and what is fitted to them."""
