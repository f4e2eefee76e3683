"""Who belongs to the site, and how they come to."""
