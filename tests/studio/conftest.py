from visiting import studio, visitor  # noqa: F401
