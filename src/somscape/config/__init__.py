"""What a user can ask for: the settings, the map's configuration and the registry of models."""
