"""One pure builder for each kind of object that an Agent owns."""
