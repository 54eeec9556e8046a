"""What serves only the two papers: their reported figures, and the diversity of data sets."""
