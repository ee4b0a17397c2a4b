"""The rules of the cascade, as pure functions of a graph and a request."""
