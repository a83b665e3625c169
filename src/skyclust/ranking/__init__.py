"""The learned rank: scale-free traits of each candidate, and small models that read them."""
