"""The manual's tools: the generators of its reference pages, and the hooks that build it as a site."""
