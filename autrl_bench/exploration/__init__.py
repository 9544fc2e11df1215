"""The interface of exploration plugins, and the directed explorer that they can build on."""
