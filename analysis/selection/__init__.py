"""Band selection. `spa`, `cars` and `anneal` work on plain arrays, and `selector` makes steps of them."""
