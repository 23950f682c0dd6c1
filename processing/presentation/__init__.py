"""Layer styles and print layouts."""
