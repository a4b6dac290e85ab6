---
plugin: capo.networking.capo
