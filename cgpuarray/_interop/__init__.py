"""Working with other libraries: their protocols, their registries and their spellings."""
