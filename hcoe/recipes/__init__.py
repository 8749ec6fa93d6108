"""The ways to train vectors, and the one trainer that runs them."""
