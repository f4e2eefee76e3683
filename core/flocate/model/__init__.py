"""From a site's statistics to a quantized model."""
