"""The desktop side of LandTherm."""
