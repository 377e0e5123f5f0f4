"""Real services and small inputs that several tests share."""
