"""What the coordinator asks, how devices answer, and the recipes that combine them."""
