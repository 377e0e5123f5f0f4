"""The known ocean that an experiment samples: simulated here, or a model's output."""
