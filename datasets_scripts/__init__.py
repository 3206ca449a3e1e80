"""A `datasets` builder and a dataset card per benchmark."""
