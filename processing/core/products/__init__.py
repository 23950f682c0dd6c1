"""What is known about each provider's product."""
