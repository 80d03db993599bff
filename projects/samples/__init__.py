"""What a user does to samples: editing, renaming, excluding, spiking, and choosing some for the lab."""
