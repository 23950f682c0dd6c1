"""Knows each provider's products, and decides from the evidence what stored numbers mean."""
