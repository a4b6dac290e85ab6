---
# The inventory source's credential says which management cluster this is.
plugin: capo.networking.capo
