"""The services of the Compose stack as processes on loopback, for `make stack` and the tests."""
