"""The sample product, Tallymoth: synthetic feedback and the generator that makes it."""
