"""What maintainers run: pinning the values, and training the pitch tracker."""
