"""Container, Compose and Kubernetes files, and the same services as local processes."""
