"""How files come from their providers into the store. `oceancarbon.store.sources` is the way in."""
