"""From cubes to zones and stations, and back."""
