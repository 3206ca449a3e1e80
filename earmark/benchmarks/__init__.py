"""One declaration per benchmark, joining its loader to its scorer."""
